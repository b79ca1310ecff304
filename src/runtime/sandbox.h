/* The sandbox: a host table that starts with the standard streams and the packed Lib, and is granted the rest.
 *
 * docs/security.md says what it promises. Native functions that don't use the table are stopped by object/gate.h. */
#pragma once

#include "os/os.h"
#include "os/stoppable.h"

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

/* ---- For the modules that use descriptors without the table ----
 *
 * These take a VM's host, which need not be a sandbox: then all is allowed. They need no lock, and fail with errno. */

/* Gives the VM a socket, or the like, that was just made for it. Passes it on, or closes it and gives -1. */
int sandbox_admit(const Host *host, int fd);

/* Whether there is room for that now. */
bool sandbox_can_admit(const Host *host);

/* Whether the VM may know that this descriptor is open. */
bool sandbox_shows(const Host *host, int fd);

/* Between these two, the number stands for the same thing, even if the VM closes it. Only what the VM has opened can
 * be held. The second passes a call's result on. */
bool sandbox_hold(const Host *host, int fd);
ssize_t sandbox_let_go(const Host *host, int fd, ssize_t result);

/* As their namesakes, on a socket that is held. A Unix socket's address must be a path that may be written, and only
 * descriptors that can be held may be sent. Those that arrive are admitted. */
int sandbox_bind(const Host *host, int fd, const struct sockaddr *address, socklen_t size);
int sandbox_connect(const Host *host, OsStop *stop, int fd, const struct sockaddr *address, socklen_t size);
ssize_t sandbox_sendmsg(const Host *host, OsStop *stop, int fd, struct msghdr *message, int flags);
ssize_t sandbox_recvmsg(const Host *host, OsStop *stop, int fd, struct msghdr *message, int flags);

/* Whether a sandbox that has the network may make such a socket, and read or set such an option. */
bool sandbox_permits_socket(int family, int type, int protocol);
bool sandbox_permits_option(int level, int name);
