import pytest
from guard_tools import fit, share_of_abuse

import inure


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    return fit(share_of_abuse, tmp_path_factory.mktemp("guard"))


@pytest.fixture(scope="session")
def guarded(fitted):
    return inure.load(fitted.folder, model=share_of_abuse)
