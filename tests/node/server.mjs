// Medplum's FHIR server, in memory. Reads a request from each line, and answers with a line.
import { createInterface } from "node:readline";
import { getStatus } from "@medplum/core";
import { FhirRouter, MemoryRepository } from "@medplum/fhir-router";
import { faultsOf } from "./medplum.mjs";

const router = new FhirRouter();
const repositories = new Map();

async function answer({ store, ...request }) {
  const faults = request.body ? faultsOf(structuredClone(request.body)) : [];
  if (faults.length) return [422, faults];
  if (!repositories.has(store)) repositories.set(store, new MemoryRepository());
  const [outcome, resource] = await router.handleRequest({ pathname: "", params: {}, query: {}, ...request }, repositories.get(store));
  return [getStatus(outcome), resource ?? outcome];
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await answer(JSON.parse(line))));
}
