"""The bundle, the assessor and the decision rule. Needs no PyTorch."""
