#include "profiler/event/secret_names.h"

#include <ctype.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"

enum {
    NAME_SIZE_MAX = 96
};

#define GLOBS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first row that matches decides. Without a program, a name is matched in lower case with dashes between its words,
 * and its last words tell what it is: --password-file is a file. With one, an option is matched as it is written. */
static const struct row {
    const char *const *programs;
    enum lp_secrecy secrecy;
    const char *const *names;
} TABLE[] = {
    {NULL, LP_NOT_SECRET,
     GLOBS("max-token", "min-token", "num-token", "*per-token", "eos-token", "bos-token", "pad-token", "unk-token",
           "sep-token", "mask-token", "start-token", "stop-token", "end-token", "first-pass", "second-pass",
           "single-pass", "one-pass", "two-pass", "multi-pass", "run-pass", "*cache-key", "*public-key")},
    {NULL, LP_SECRET_HEADER, GLOBS("authorization", "proxy-authorization", "cookie", "private-token", "job-token")},
    {NULL, LP_SECRET,
     GLOBS("*password", "*passwd", "*passphrase", "*pass-phrase", "*passcode", "*secret", "*token", "*apikey",
           "*api-key", "*accesskey", "*access-key", "*secretkey", "*secret-key", "*secret-key-base", "*secret-id",
           "*account-key", "*authkey", "*auth-key", "*master-key", "*license-key", "*encryption-key", "*bearer",
           "*authorization", "*storepass", "*keypass", "sshpass", "requirepass", "masterauth", "passin", "passout",
           "db-pass", "dbpass")},
    {NULL, LP_SECRET_UNLESS_PLAIN,
     GLOBS("pass", "*-pass", "pwd", "*-pwd", "pw", "*-pw", "auth", "*-auth", "*credential", "*credentials", "creds",
           "*-creds", "*privatekey", "*private-key", "*signing-key", "jwt", "*-jwt", "psk", "*-psk")},
    {NULL, LP_SECRET_IF_RANDOM, GLOBS("key", "*-key", "*-pat", "sig", "*signature", "*tokens", "*secrets")},
    {NULL, LP_TAKES_HEADER, GLOBS("header")},

    {GLOBS("sh", "ash", "bash", "dash", "ksh", "zsh", "fish", "su"), LP_TAKES_SCRIPT, GLOBS("-c", "-?c", "-??c")},
    {GLOBS("cmd"), LP_TAKES_SCRIPT, GLOBS("/c", "/C")},
    {GLOBS("curl"), LP_SECRET_AFTER_USER, GLOBS("-u", "-?u", "-??u", "-???u", "-U", "--user", "--proxy-user")},
    {GLOBS("smbclient", "rpcclient"), LP_SECRET_AFTER_USER, GLOBS("-U", "--user")},
    {GLOBS("mysql*", "mariadb*", "7z", "7za", "rar", "unrar"), LP_SECRET_IF_JOINED, GLOBS("-p")},
    {GLOBS("sshpass", "login", "mongo*"), LP_SECRET, GLOBS("-p")}, /* as in docker login */
    {GLOBS("redis-*", "valkey-*"), LP_SECRET, GLOBS("-a")},
    {GLOBS("ldap*"), LP_SECRET, GLOBS("-w")},
    {GLOBS("zip", "unzip", "sqlcmd", "ipmitool", "mosquitto_*"), LP_SECRET, GLOBS("-P")},
    {GLOBS("enc"), LP_SECRET, GLOBS("-k", "-K")}, /* as in openssl enc */
};

/* A name that starts with one of these is a switch, as --no-password is. */
static const char *const VERBS[] = {"no-*",      "with-*",   "without-*", "use-*",   "skip-*", "ask-*",  "prompt-*",
                                    "require-*", "enable-*", "disable-*", "allow-*", "show-*", "hide-*", "print-*",
                                    "check-*",   "have-*",   "has-*",     "is-*",    NULL};

/* Every argument of a large build comes through here, and the last letter rules out nearly all of the globs. */
static bool matches_any(const char *const *globs, const char *name) {
    size_t length = strlen(name);
    for (; *globs && length > 0; globs++) {
        char last = (*globs)[strlen(*globs) - 1];
        if ((last == '*' || last == name[length - 1]) && lp_glob_matches(*globs, name))
            return true;
    }
    return false;
}

/* apiKey and API_KEY both become api-key. Of a long name, the end is kept. */
static void normalize(const char *name, size_t length, char ret[2 * NAME_SIZE_MAX + 1]) {
    const char *end = name + length;
    if (length > 2 && name[0] == '-' &&
        (name[1] == 'D' || name[1] == 'H')) /* a definition or a header, joined to its option */
        name += 2;
    name = end - name > NAME_SIZE_MAX ? end - NAME_SIZE_MAX : name;
    while (name < end && !isalnum((unsigned char)*name))
        name++;
    while (end > name && !isalpha((unsigned char)end[-1])) /* as in PASSWORD_2 */
        end--;
    for (const char *at = name; at < end; at++) {
        if (at > name && isupper((unsigned char)*at) && islower((unsigned char)at[-1]))
            *ret++ = '-';
        *ret++ = (char)(isalnum((unsigned char)*at) ? tolower((unsigned char)*at) : '-');
    }
    *ret = '\0';
}

enum lp_secrecy lp_secrecy_of_name(const char *name, size_t length) {
    if (length == 2 && strncmp(name, "-H", 2) == 0)
        return LP_TAKES_HEADER;
    char words[2 * NAME_SIZE_MAX + 1];
    normalize(name, length, words);
    for (const struct row *row = TABLE; !row->programs; row++) {
        if (!matches_any(row->names, words))
            continue;
        if (row->secrecy != LP_NOT_SECRET && row->secrecy != LP_SECRET_IF_RANDOM && matches_any(VERBS, words))
            return LP_SECRET_IF_JOINED;
        return row->secrecy;
    }
    return LP_NOT_SECRET;
}

const char *lp_program_with_secrets(const char *path) {
    const char *backslash = strrchr(path, '\\'), *file = lp_path_name(backslash ? backslash + 1 : path);
    size_t length = strlen(file) - (lp_is_windows_module(file) ? strlen(".exe") : 0);
    if (length > NAME_SIZE_MAX || strpbrk(path, "=@"))
        return NULL;
    char name[NAME_SIZE_MAX + 1] = "";
    memcpy(name, file, length);
    for (const struct row *row = TABLE; row < TABLE + LP_COUNT(TABLE); row++)
        if (row->programs && matches_any(row->programs, name))
            return row->programs[0];
    return NULL;
}

enum lp_secrecy lp_secrecy_of_option(const char *program, const char *option, size_t length) {
    if (!program || length > NAME_SIZE_MAX)
        return LP_NOT_SECRET;
    char name[NAME_SIZE_MAX + 1] = "";
    memcpy(name, option, length);
    for (const struct row *row = TABLE; row < TABLE + LP_COUNT(TABLE); row++)
        if (row->programs && row->programs[0] == program && matches_any(row->names, name))
            return row->secrecy;
    return LP_NOT_SECRET;
}
