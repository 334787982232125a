"""Write the shipped graphs again, after a change to their models' code or configs."""

from sepose import load_model
from sepose.deploy.exporting import export_without_weights
from sepose.shipped import SHIPPED_GRAPHS

if __name__ == "__main__":
    for name, path in SHIPPED_GRAPHS.items():
        export_without_weights(load_model(name, device="cpu"), path)
        print(f"Wrote {path}")
