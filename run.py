"""Set up and run the project, with nothing but Python.

    python run.py demo [options]    open the first notebook in JupyterLab
    python run.py test [args]       run the tests; args go to pytest
    python run.py lowest [args]     the same, on the oldest dependencies allowed
    python run.py newest [args]     the model and kernel tests, on the newest Python and libraries
    python run.py lint              check style, types and the direction of imports
    python run.py bench [name]      run benchmarks/<name>.py, by default "kernels"
    python run.py notebooks [files] run notebooks, by default the course, and store their pictures

Packages go into .venv, .venv-lowest or .venv-newest, beside this file.
"""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PROJECT = ROOT / "pyproject.toml"
# Older ones get older releases of scikit-learn and XGBoost.
PYTHON_FOR_NEWEST = (3, 12)
REPORT_VERSIONS = """
import importlib.metadata as m, platform
names = "scikit-learn", "xgboost", "xgboost-cpu", "lightgbm", "catboost", "statsmodels"
found = (f"{d.name} {d.version}" for name in names for d in m.distributions(name=name))
print("Python", platform.python_version(), "with", ", ".join(found), flush=True)
"""


def demo(*options):
    first = "notebooks/01_pdp_ice_dice.ipynb"
    prepared("lab")("jupyter-lab", first, f"--ServerApp.root_dir={ROOT}", *options)


def test(*args):
    run_tests(prepared("test"), args)


def lowest(*args):
    if sys.version_info >= (3, 13):
        sys.exit("The oldest dependencies have no wheels for this Python. Use 3.11 or 3.12.")
    run_tests(prepared("test", ".venv-lowest", lowest_pins()), args)


def newest(*args):
    run = prepared("models", ".venv-newest", python=newest_python())
    run("python", "-c", REPORT_VERSIONS)
    run_tests(run, ("-o", "testpaths=tests/models tests/kernels", *args))


def lint():
    run = prepared("lint")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    run("lint-imports")


def bench(name="kernels", *args):
    if not (ROOT / "benchmarks" / f"{name}.py").is_file():
        sys.exit(f"There is no benchmarks/{name}.py.")
    prepared("bench")("python", "-m", f"benchmarks.{name}", *args)


def notebooks(*paths):
    prepared("test")("python", "notebooks/execute.py", *map(os.path.abspath, paths))


def run_tests(run, args):
    # Two workers that each start a thread per core would only get in each other's way.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    run("pytest", "-n", "2", "--dist", "loadfile", *args)


def lowest_pins():
    import tomllib  # not at the top, so that an older Python gets as far as the version check

    needs = tomllib.loads(PROJECT.read_text(encoding="utf-8"))["project"]["dependencies"]
    pins = [need.replace(">=", "==") for need in needs]
    if any(pin.startswith("ipywidgets==7.") for pin in pins):
        pins.append("jupyterlab_widgets<3")  # version 3 can show only ipywidgets 8
    return pins


def newest_python():
    """The newest on PATH or in pyenv. If that is too old, one from conda-forge."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    fetched = ROOT / ".venv-python"
    folders = [*map(Path, os.get_exec_path()), *pyenv.glob("versions/*/bin"), fetched / "bin"]
    named = (path for folder in folders for path in folder.glob("python3.*"))
    programs = {str(path) for path in named if re.fullmatch(r"python3\.\d\d", path.name)}
    version, program = max((version_of(each), each) for each in {sys.executable, *programs})
    if version >= PYTHON_FOR_NEWEST:
        return program
    options = ["create", "--yes", "--quiet", "-p", fetched, "-c", "conda-forge", "python=3.13"]
    if shutil.which("micromamba") and subprocess.call(["micromamba", *options]) == 0:
        return str(fetched / "bin" / "python")
    wanted = ".".join(map(str, PYTHON_FOR_NEWEST))
    sys.exit(f"The newest libraries need Python {wanted} or later, or micromamba to fetch one.")


def version_of(python):
    """Empty for a pre-release, which has no wheels, and for a Python that makes no environment."""
    script = "import ensurepip, platform; print(platform.python_version())"
    try:
        text = subprocess.run([python, "-c", script], capture_output=True, text=True).stdout
        return tuple(map(int, text.split(".")))
    except (OSError, ValueError):
        return ()


def prepared(extra, folder=".venv", pins=(), python=sys.executable):
    """Install the package with one extra, and return a function that runs its programs."""
    home = ROOT / folder
    programs = home / ("Scripts" if os.name == "nt" else "bin")
    path = os.pathsep.join([str(programs), os.environ.get("PATH", "")])

    def call(program, *args):
        # Nothing is compiled on install, so each import must be allowed to keep its bytecode.
        environment = {**os.environ, "PATH": path, "PYTHONDONTWRITEBYTECODE": ""}
        return subprocess.call([programs / program, *args], cwd=ROOT, env=environment)

    def run(*command):
        # Ctrl-C reaches the program too, and JupyterLab asks before it stops: wait for that.
        signal.signal(signal.SIGINT, lambda *_: None)
        if status := call(*command):
            sys.exit(status)

    stamp, busy = home / f"installed-{extra}", home / "installing"
    # An environment holds absolute paths, so a folder that has moved needs a new one.
    usable = not busy.exists() and starts(programs / "pip")
    wanted = hashlib.sha256(PROJECT.read_bytes() + repr((ROOT, pins)).encode()).hexdigest()
    if usable and stamp.exists() and stamp.read_text() == wanted:
        return run

    print(f"Installing into {folder}. The first time takes a minute or two.", flush=True)
    if not usable:
        create(home, busy, python)
    busy.touch()  # outlives an interrupted install, whose packages may be half written
    # Compiling every module would take as long as the rest, and few of them are ever imported.
    install = ("-m", "pip", "install", "--quiet", "--no-compile")
    status = call("python", *install, "-e", f".[{extra}]", *pins)
    if status in (0, 1):  # pip finished, or gave up in good order
        busy.unlink()
    if status:
        sys.exit("The install failed. Run the same command to try again.")
    stamp.write_text(wanted)
    return run


def starts(program):
    try:
        return subprocess.run([program, "--version"], capture_output=True).returncode == 0
    except OSError:
        return False


def create(home, busy, python):
    if home.exists():
        if not any(home.glob("install*")):
            sys.exit(f"{home} has no working pip, and this script did not make it. Move it away.")
        shutil.rmtree(home)
    home.mkdir()
    busy.touch()
    if subprocess.call([python, "-m", "venv", home]):
        sys.exit("This Python cannot make an environment. On Debian or Ubuntu, add python3-venv.")


if __name__ == "__main__":
    offered = demo, test, lowest, newest, lint, bench, notebooks
    commands = {each.__name__: each for each in offered}
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Python 3.11 or newer is needed.")
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
