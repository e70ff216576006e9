/* Which options, variables and headers name a secret. Context: any thread. */
#pragma once

#include <stddef.h>

/* What a name says about its value. */
enum lp_secrecy {
    LP_NOT_SECRET,
    LP_SECRET,
    LP_SECRET_HEADER,       /* also as "NAME: VALUE" within other text */
    LP_SECRET_IF_JOINED,    /* the next argument is not its value */
    LP_SECRET_UNLESS_PLAIN, /* a path, a small number or a common setting is no secret */
    LP_SECRET_IF_RANDOM,    /* only a long mix of letters and digits is one */
    LP_SECRET_AFTER_USER,   /* as in USER:PASSWORD */
    LP_TAKES_HEADER,
    LP_TAKES_SCRIPT,
};

/* For a name of `length` bytes in any spelling: --api-key, API_KEY, -Dapp.apiKey. */
enum lp_secrecy lp_secrecy_of_name(const char *name, size_t length);

/* A static name for lp_secrecy_of_option(), or NULL unless this program has options of its own in the table. */
const char *lp_program_with_secrets(const char *path);

/* For an option whose meaning depends on the program, such as sshpass's -p. `program` may be NULL. */
enum lp_secrecy lp_secrecy_of_option(const char *program, const char *option, size_t length);
