// Reads a resource from each line, and answers with a line that lists its faults.
import { createInterface } from "node:readline";
import { Fhir } from "fhir";

const fhir = new Fhir();
// "medplum" adds a second validator, which also evaluates the invariants but is slow to load.
const medplum = process.argv[2] === "medplum" && (await import("./medplum.mjs"));

for await (const line of createInterface({ input: process.stdin })) {
  const { messages } = fhir.validate(JSON.parse(line), { errorOnUnexpected: true });
  const faults = messages.filter(({ severity }) => severity === "error" || severity === "fatal");
  console.log(JSON.stringify([...faults, ...(medplum ? medplum.faultsOf(JSON.parse(line)) : [])]));
}
