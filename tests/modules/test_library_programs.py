"""The big modules of the Lib work over the native ones. Each runs in its own process, as importing them takes long."""

from support import run_python


def output_of(program):
    status, output, errors = run_python("-c", program)
    assert (status, errors) == (0, ""), errors
    return output


def test_subprocess_passes_data_and_reports_failures():
    program = """if True:
        import subprocess
        done = subprocess.run("cat; echo $WORD; pwd; exit 3", shell=True, input="in ", capture_output=True, text=True,
                              env={"WORD": "word"}, cwd="/")
        print(done.returncode, done.stdout.split())
        for options in [{"args": "/absent/program"}, {"args": "true", "cwd": "/absent/folder"}]:
            try:
                subprocess.run(**options)
            except FileNotFoundError as error:
                print(error.filename)
    """
    assert output_of(program) == "3 ['in', 'word', '/']\n/absent/program\n/absent/folder\n"


def test_asyncio_serves_and_runs_programs():
    program = """if True:
        import asyncio
        async def shout(reader, writer):
            writer.write((await reader.readline()).upper())
            writer.close()
        async def main():
            async with await asyncio.start_server(shout, "127.0.0.1") as server:
                reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
                writer.write(b"hello\\n")
                print(await reader.read())
                writer.close()
            child = await asyncio.create_subprocess_exec("echo", "child", stdout=asyncio.subprocess.PIPE)
            print(await child.communicate())
        asyncio.run(main())
    """
    assert output_of(program) == "b'HELLO\\n'\n(b'child\\n', None)\n"


def test_another_program_sees_what_a_dropped_file_held():
    program = """if True:
        import os, tempfile
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            open("note", "w").write("written")
            os.system("cat note")
    """
    assert output_of(program) == "written"


def test_files_left_open_are_flushed_at_exit():
    assert output_of("import os; kept = open(os.dup(1), 'w'); kept.write('kept')") == "kept"
