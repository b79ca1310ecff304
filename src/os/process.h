/* Calls about processes that POSIX lacks. All but os_count_forks are safe between fork and exec. */
#pragma once

/* Closes whichever of the descriptors from first to last are open. */
void os_close_range(int first, int last);

/* A descriptor that becomes readable when the process ends, or -1 with errno. */
int os_process_descriptor(int pid, unsigned flags);

/* Sends a signal through such a descriptor. Gives 0, or -1 with errno. */
int os_process_signal(int descriptor, int number, unsigned flags);

/* How many forks lie between this process and the one that first called os_count_forks. */
extern unsigned os_fork_count;
void os_count_forks(void);
