"""The last commit, installed in each way, works with its sources and its build folder gone."""

import shutil
import subprocess

import pytest

from feeds import heap_of, replay
from harness import ROOT, Workshop

pytestmark = pytest.mark.soak

QUERY = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 1000) select i from n"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    subprocess.run([ROOT / "scripts" / "package", folder, "tarball", "deb"], check=True)
    return folder


def build_and_install(source, prefix):
    subprocess.run(["meson", "setup", "build", f"--prefix={prefix}"], cwd=source, check=True)
    subprocess.run(["meson", "install", "-C", "build"], cwd=source, check=True)
    shutil.rmtree(source)
    return prefix


def from_deb(shop, packages):
    shop.run("dpkg-deb", "--extract", *packages.glob("limpet_*.deb"), "root")
    return shop.folder / "root" / "usr"


def from_tarball(shop, packages):
    shop.run("tar", "-xf", *packages.glob("*.tar.xz"), "--one-top-level=source", "--strip-components=1")
    return build_and_install(shop.folder / "source", shop.folder / "prefix")


def from_clone(shop, packages):
    shop.run("git", "clone", ROOT.as_uri(), "source")
    return build_and_install(shop.folder / "source", shop.folder / "prefix")


@pytest.mark.parametrize("install", [from_deb, from_tarball, from_clone])
def test_it_profiles_hooks_feeds_tracy_and_writes_a_page(shop, packages, install):
    user = Workshop(shop.folder, [install(shop, packages) / "bin" / "limpet"])
    capture = user.record("sqlite3", ":memory:", QUERY, options=["--zone", "sqlite3_step", "--leaks"])
    assert capture.run.stdout.split() == [str(i + 1) for i in range(1000)] and capture.warnings == []
    assert capture.counts["sqlite3_step"] > 1000 and capture.under("sqlite3_step") > 1000
    viewer = replay(user, capture)
    assert len(viewer.zones) == capture.counts["sqlite3_step"]
    assert len(heap_of(viewer)) == capture.json["heap"]["allocations"]
    assert user.limpet("view", "-o", "-", capture.path).stdout.rstrip().endswith("</html>")
