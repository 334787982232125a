"""The jobs `train`, `test` and `finetune`, and the labels that they all read."""
