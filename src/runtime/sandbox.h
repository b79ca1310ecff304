/* The sandbox: a host table that starts with the standard streams and the packed Lib, and is granted the rest.
 *
 * docs/security.md says what it promises. Native functions that don't use the table are stopped by object/gate.h. */
#pragma once

#include "os/os.h"

typedef struct Sandbox Sandbox;

/* `outer` serves the standard streams and the packed Lib, and must outlive the sandbox. `grants` is any of GRANT_NET,
 * GRANT_ENV and GRANT_THREADS. NULL if there is no memory. */
Sandbox *sandbox_new(const Host *outer, unsigned grants);

/* Grants a folder or a file, before the VM starts. What can be written can be read. False, with errno, if the path
 * leads nowhere. */
bool sandbox_allow(Sandbox *sandbox, const char *path, bool is_writable);

/* For Config.host. */
const Host *sandbox_host(const Sandbox *sandbox);

/* After vm_destroy. Closes what the VM left open. NULL is fine. */
void sandbox_free(Sandbox *sandbox);
