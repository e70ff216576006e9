import pytest

from wine import WineShop


@pytest.fixture
def shop(tmp_path):
    return WineShop(tmp_path)


@pytest.fixture
def acts(shop):
    return shop.build("acts.c")
