"""A certificate for tests of TLS, made afresh so that no private key is kept in the tree."""

import posix


def self_signed(folder):
    """The path of a new file that holds a key and its certificate for localhost."""
    path = f"{folder}/localhost.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    quiet = [(posix.POSIX_SPAWN_OPEN, 2, "/dev/null", posix.O_WRONLY, 0)]
    child = posix.posix_spawnp("openssl", [*command.split(), "-keyout", path, "-out", path], None, file_actions=quiet)
    assert posix.waitpid(child, 0)[1] == 0, "openssl could not make a certificate"
    return path
