/* What a command needs of its process, however it was started. */
#ifndef PROCESS_H
#define PROCESS_H

/* Sets the locale, and makes sure that no file can become a standard stream. Call it first in main. */
void cli_set_up_process(void);
/* Makes a write to a pipe that has no reader fail, instead of ending the process. */
void cli_ignore_broken_pipes(void);

#endif
