#include "profiler/event/secret_names.h"

#include <ctype.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"

enum {
    NAME_SIZE_MAX = 96
};

#define GLOBS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Alone, "pass" is as often a compiler's, a renderer's or a filter's. */
#define PASS_OF(owner) "*" owner "-pass", "*" owner "pass", "*" owner "pw"

/* The first row that matches decides. A name is matched in lower case with dashes between its words, and its last words
 * tell what it is: --password-file is a file. */
static const struct name_row {
    enum lp_secrecy secrecy;
    const char *const *names;
} NAMES[] = {
    {LP_NOT_SECRET, GLOBS("max-token", "min-token", "num-token", "*per-token", "eos-token", "bos-token", "pad-token",
                          "unk-token", "sep-token", "mask-token", "start-token", "stop-token", "end-token",
                          "dump-token", "emit-token", "expect-token", "*cache-key", "*public-key")},
    {LP_SECRET_HEADER, GLOBS("authorization", "proxy-authorization", "cookie", "private-token", "job-token")},
    {LP_SECRET,
     GLOBS("*password", "*passwd", "*passphrase", "*pass-phrase", "*passcode", "*secret", "*token", "*apikey",
           "*api-key", "*accesskey", "*access-key", "*secretkey", "*secret-key", "*secret-key-base", "*secret-id",
           "*account-key", "*authkey", "*auth-key", "*master-key", "*license-key", "*encryption-key", "*bearer",
           "*authorization", "requirepass", "masterauth", "passin", "passout", "*secret-string", "*secret-value",
           "*token-string", "*token-value", "*password-string", "*password-value", "*api-key-value")},
    {LP_SECRET,
     GLOBS(PASS_OF("db"), PASS_OF("database"), PASS_OF("sql"), PASS_OF("pg"), PASS_OF("postgres"), PASS_OF("redis"),
           PASS_OF("mongo"), PASS_OF("mq"), PASS_OF("mq-default"), PASS_OF("user"), PASS_OF("admin"), PASS_OF("root"),
           PASS_OF("login"), PASS_OF("auth"), PASS_OF("bind"), PASS_OF("key"), PASS_OF("store"), PASS_OF("cert"),
           PASS_OF("vault"), PASS_OF("sudo"), PASS_OF("become"), PASS_OF("smtp"), PASS_OF("mail"), PASS_OF("proxy"),
           PASS_OF("http"), PASS_OF("ftp"), PASS_OF("ssh"), PASS_OF("ldap"), PASS_OF("api"))},
    {LP_SECRET_UNLESS_WORD, GLOBS("pass", "pwd", "pw", "auth")},
    {LP_SECRET_UNLESS_PLAIN, GLOBS("*-pwd", "*-pw", "*-auth", "*credential", "*credentials", "creds", "*-creds",
                                   "*privatekey", "*private-key", "*signing-key", "jwt", "*-jwt", "psk", "*-psk")},
    {LP_SECRET_IF_RANDOM, GLOBS("key", "*-key", "*-pass", "*-pat", "sig", "*signature", "*tokens", "*secrets")},
    {LP_TAKES_HEADER, GLOBS("header")},
};

/* A variable may go on to say whose secret it holds, as TOKEN_GITHUB does, unless it ends in one of the attributes. */
static const char *const QUALIFIED[] = {"*password-*", "*passwd-*",  "*passphrase-*", "*secret-*",
                                        "*token-*",    "*api-key-*", "*apikey-*",     NULL};
static const char *const ATTRIBUTES[] = {
    "*file",    "*path",      "*-dir",     "*-directory", "*-fd",       "*-stdin", "*-url",
    "*-uri",    "*-endpoint", "*-arn",     "*name",       "*-id",       "*-env",   "*-var",
    "*-cmd",    "*-command",  "*-header",  "*-prefix",    "*-type",     "*-kind",  "*-mode",
    "*-format", "*-policy",   "*-method",  "*-algorithm", "*-backend",  "*-len",   "*-length",
    "*-size",   "*-count",    "*-limit",   "*-max",       "*-min",      "*-ttl",   "*-timeout",
    "*-expiry", "*-lifetime", "*-seconds", "*-enabled",   "*-required", NULL};

/* An option is matched as it is written. The first row that matches decides, so a wider mask comes first. */
static const struct program_row {
    const char *const *programs;
    enum lp_secrecy secrecy;
    const char *const *options;
    bool is_subcommand; /* of the programs in the row above */
} PROGRAMS[] = {
    {GLOBS("sh", "ash", "bash", "dash", "ksh", "zsh", "fish", "su"), LP_TAKES_SCRIPT, GLOBS("-c", "-?c", "-??c")},
    {GLOBS("cmd"), LP_TAKES_SCRIPT, GLOBS("/c", "/C")},
    {GLOBS("curl"), LP_SECRET_AFTER_USER, GLOBS("-*u", "-U", "--user", "--proxy-user")},
    {GLOBS("smbclient", "rpcclient"), LP_SECRET_AFTER_USER, GLOBS("-U", "--user")},
    {GLOBS("sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "mongofiles",
           "mongostat", "mongotop"),
     LP_SECRET, GLOBS("-p")},
    {GLOBS("docker", "podman", "nerdctl", "buildah", "skopeo", "oras", "crane", "helm", "oc", "az", "cf")},
    {GLOBS("login"), LP_SECRET, GLOBS("-p"), .is_subcommand = true},
    {GLOBS("mysql*", "mariadb*", "7z", "7za", "rar", "unrar"), LP_SECRET_IF_JOINED, GLOBS("-p")},
    {GLOBS("redis-*", "valkey-*"), LP_SECRET, GLOBS("-a")},
    {GLOBS("ldap*"), LP_SECRET, GLOBS("-w")},
    {GLOBS("zip", "unzip", "sqlcmd", "ipmitool", "mosquitto_*"), LP_SECRET, GLOBS("-P")},
    {GLOBS("openssl", "libressl")},
    {GLOBS("enc", "aes-*"), LP_SECRET, GLOBS("-k", "-K"), .is_subcommand = true},
};
_Static_assert(LP_COUNT(PROGRAMS) <= 8 * sizeof(lp_program_set), "a set has a bit for each row");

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

static bool is_variable(const char *name, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (islower((unsigned char)name[i]))
            return false;
    return true;
}

enum lp_secrecy lp_secrecy_of_name(const char *name, size_t length) {
    if (length == 2 && strncmp(name, "-H", 2) == 0)
        return LP_TAKES_HEADER;
    char words[2 * NAME_SIZE_MAX + 1];
    normalize(name, length, words);
    for (const struct name_row *row = NAMES; row < NAMES + LP_COUNT(NAMES); row++) {
        if (!matches_any(row->names, words))
            continue;
        if (row->secrecy != LP_NOT_SECRET && row->secrecy != LP_SECRET_IF_RANDOM && matches_any(VERBS, words))
            return LP_SECRET_IF_JOINED;
        return row->secrecy;
    }
    bool is_qualified = is_variable(name, length) && matches_any(QUALIFIED, words) && !matches_any(ATTRIBUTES, words);
    return is_qualified ? LP_SECRET_UNLESS_PLAIN : LP_NOT_SECRET;
}

static bool has_row(lp_program_set programs, size_t row) {
    return (programs >> row & 1) != 0;
}

lp_program_set lp_program_set_add(lp_program_set programs, const char *word) {
    const char *backslash = strrchr(word, '\\'), *file = lp_path_name(backslash ? backslash + 1 : word);
    size_t length = strlen(file) - (lp_is_windows_module(file) ? strlen(".exe") : 0);
    if (length > NAME_SIZE_MAX || *word == '-' || strpbrk(word, "=@"))
        return programs;
    char name[NAME_SIZE_MAX + 1] = "";
    memcpy(name, file, length);
    for (size_t i = 0; i < LP_COUNT(PROGRAMS); i++) {
        bool is_possible = !PROGRAMS[i].is_subcommand || (i > 0 && has_row(programs, i - 1) && file == word);
        if (is_possible && matches_any(PROGRAMS[i].programs, name))
            return programs | (lp_program_set)1 << i;
    }
    return programs;
}

enum lp_secrecy lp_secrecy_of_option(lp_program_set programs, const char *option, size_t length) {
    bool has_value = memchr(option, ':', length) != NULL; /* as in -ume:menu */
    if (!programs || length > NAME_SIZE_MAX || has_value)
        return LP_NOT_SECRET;
    char name[NAME_SIZE_MAX + 1] = "";
    memcpy(name, option, length);
    for (size_t i = 0; i < LP_COUNT(PROGRAMS); i++)
        if (has_row(programs, i) && PROGRAMS[i].options && matches_any(PROGRAMS[i].options, name))
            return PROGRAMS[i].secrecy;
    return LP_NOT_SECRET;
}
