"""Virtual environments, pip, and the site-packages folders."""

import posix
import sys

from support import run_python, temporary_directory

SITE = "lib/python3.13/site-packages"

INSTALL = """
import os, subprocess, zipfile

def wheel(tag):
    name, information = f"greeter-1.0-{tag}.whl", "greeter-1.0.dist-info"
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("greeter.py", "import sys\\ndef main(): print('hello', sys.argv[1], 'from', sys.prefix)")
        archive.writestr(f"{information}/METADATA", "Metadata-Version: 2.1\\nName: greeter\\nVersion: 1.0\\n")
        archive.writestr(f"{information}/WHEEL", f"Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: {tag}\\n")
        archive.writestr(f"{information}/entry_points.txt", "[console_scripts]\\ngreet = greeter:main\\n")
        archive.writestr(f"{information}/RECORD", "")
    return name

def installs(tag):
    command = ["env/bin/pip", "--isolated", "install", "--no-index", "--disable-pip-version-check", wheel(tag)]
    return subprocess.run(command, capture_output=True).returncode == 0

print(installs("py3-none-any"), flush=True)
subprocess.run(["env/bin/greet", "you"])
print(installs(f"cp313-cp313-linux_{os.uname().machine}"))
"""


def write(path, text):
    with open(path, "w") as file:
        file.write(text)


def run_in(environment, program):
    return run_python(
        "-c", "import os, sys; os.execv(sys.argv[1], sys.argv[1:])", f"{environment}/bin/python", "-c", program
    )


def test_pip_installs_a_wheel_whose_script_runs_and_only_cpython_takes_a_binary_one():
    with temporary_directory() as folder:
        assert run_python("-m", "venv", "env", directory=folder) == (0, "", "")
        takes_binary = sys.implementation.name == "cpython"
        assert run_python("-c", INSTALL, directory=folder) == (
            0,
            f"True\nhello you from {folder}/env\n{takes_binary}\n",
            "",
        )


def test_an_environment_reads_its_pth_files():
    with temporary_directory() as folder:
        assert run_python("-m", "venv", "--without-pip", folder) == (0, "", "")
        posix.mkdir(f"{folder}/extra")
        write(f"{folder}/extra/far.py", "where = 'extra'")
        write(f"{folder}/{SITE}/paths.pth", f"# a comment\n{folder}/extra\nimport sys; sys.hooked = True\n")
        program = "import far, sys; print(far.where, sys.hooked, sys.prefix, sys._base_executable != sys.executable)"
        assert run_in(folder, program) == (0, f"extra True {folder} True\n", "")


def test_the_users_own_packages_are_found_unless_that_is_turned_off():
    with temporary_directory() as folder:
        assert run_python("-c", f"import os; os.makedirs('{SITE}')", directory=folder)[0] == 0
        write(f"{folder}/{SITE}/mine.py", "print('mine')")
        assert run_python("-c", "import mine", environment={"PYTHONUSERBASE": folder}) == (0, "mine\n", "")
        assert "No module named 'mine'" in run_python("-sc", "import mine", environment={"PYTHONUSERBASE": folder})[2]
