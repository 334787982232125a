from mmengine import load

from sepose.shipped import SHIPPED_WEIGHTS
from tests.support import ROOT


def test_the_index_names_real_files_and_every_config_of_its_collections():
    index = load(ROOT / "model-index.yml")
    collections = {collection["Name"]: collection["README"] for collection in index["Collections"]}
    for model in index["Models"]:
        assert model["Config"] == f"configs/{model['Name']}.py"
        assert (ROOT / model["Config"]).is_file()
        assert (ROOT / collections[model["In Collection"]]).is_file()
    families = ("sepose", "steady", "egostan", "demo")
    shipped = {file.stem for family in families for file in ROOT.glob(f"configs/{family}_*.py")}
    assert {*shipped, *SHIPPED_WEIGHTS} <= {model["Name"] for model in index["Models"]}
