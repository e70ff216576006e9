/* Which options, variables and headers name a secret. Context: any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What a name says about its value. */
enum lp_secrecy {
    LP_NOT_SECRET,
    LP_SECRET,
    LP_SECRET_HEADER,       /* also as "NAME: VALUE" within other text */
    LP_SECRET_IF_JOINED,    /* the next argument is not its value */
    LP_SECRET_UNLESS_PLAIN, /* a path, a small number or a common setting is no secret */
    LP_SECRET_UNLESS_WORD,  /* nor is a word or a number as the next argument, as in --pass inline */
    LP_SECRET_IF_RANDOM,    /* only a long mix of letters and digits is one */
    LP_SECRET_AFTER_USER,   /* as in USER:PASSWORD */
    LP_TAKES_HEADER,
    LP_TAKES_SCRIPT,
};

/* For a name of `length` bytes, such as --api-key, API_KEY or -Dapp.apiKey. */
enum lp_secrecy lp_secrecy_of_name(const char *name, size_t length);

/* The programs with options of their own that a command has named so far; 0 for none. It is a set, since the words do
 * not tell which one runs: compare "sudo -u mysql redis-cli" and "redis-cli -h mysql". */
typedef uint32_t lp_program_set;

/* Adds the program or subcommand that the word names, if any. */
lp_program_set lp_program_set_add(lp_program_set programs, const char *word);

/* For an option whose meaning depends on the program, such as sshpass's -p. */
enum lp_secrecy lp_secrecy_of_option(lp_program_set programs, const char *option, size_t length);
