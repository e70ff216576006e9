#include "profiler/event/secrets.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/unit/testing.h"

/* In both tables, a tab parts the arguments. Here § stands for a secret. */
static const char *const WITH_SECRETS[] = {
    "app\t--token=§\t--fast",
    "app\t--token\t§\tinput",
    "app\t-password\t§",
    "app\t--api-key\t§\t--api_key=§\t--apiKey=§\t--apikey\t§",
    "app\t--client-secret=§\t--db.passwd\t§\t--passphrase\t§\t--pass=§",
    "app\t--with-password=§\t--password2=§\t--auth\t§",
    "app\t/password:§\t-token:§\t/p:Password=§",
    "env\tAPI_KEY=§\tPGPASSWORD=§\tMYSQL_PWD=§\tAWS_SECRET_ACCESS_KEY=§\tapp",
    "make\tGITHUB_TOKEN=§\tcheck",
    "java\t-Dx.password=§\t-Djavax.net.ssl.keyStorePassword=§\t-DAPI_KEY=§\tMain",
    "env\tJAVA_OPTS=-Xmx1g -Ddb.password=§ -server\tapp",
    "docker\trun\t-e\tDB_PASSWORD=§\t--env=SECRET=§\t--user\t1000:1000\t-p\t80:80",
    "docker\tlogin\t-u\tme\t-p\t§",
    "curl\t-H\tAuthorization: Bearer §\thttp://localhost/",
    "curl\t-H\tAuthorization: §\t-H\tX-Api-Key: §\t-H\tapi-key:§\t-H\tAccept: text/plain",
    "curl\t--header=Proxy-Authorization: Basic §\t-HAuthorization:§\t-H\tCookie: §",
    "curl\t-u\tme:§\t-sSu\tme:§\t-ume:§\t--user=me:§",
    "curl\t-d\t{\"user\": \"me\", \"password\": \"§\"}\t-d\tuser=me&password=§&keep=1",
    "curl\thttps://localhost/a?page=2&access_token=§&b\thttp://localhost/?token=§",
    "curl\tme:§@localhost:8080/a",
    "git\t-c\thttp.extraHeader=Authorization: Basic §\tclone\thttps://me:§@localhost/a.git",
    "app\t--url=redis://:§@[::1]:6379/0\tamqp://me@example.com:§@localhost\tme:§@tcp(localhost)/db",
    "psql\thost=localhost password=§ dbname=a",
    "psql\tpassword=§ dbname=a",
    "psql\thost=localhost password = '§' dbname=a",
    "app\tServer=a;User Id=me;Password=§;Encrypt=yes\tDriver={a b};Pwd={§};",
    "mysql\t-u\tme\t-p§\tshop",
    "sudo\tsshpass\t-p\t§\tssh\t-p\t22\tlocalhost",
    "redis-cli\t-a\t§\tconfig\tset\trequirepass\t§",
    "openssl\tenc\t-k\t§\t-passin\t§",
    "aws\tconfigure\tset\taws_secret_access_key\t§",
    "sh\t-c\tapp --token=§; app --token §&&echo done",
    "/bin/bash\t-ec\tAPI_KEY=§ ./app --fast|tee log",
    "sh\t-c\texport TOKEN='§';(app --password \"§\")",
    "sh\t-c\tcurl -H 'Authorization: Bearer §' \"http://me:§@localhost/?a=1&token=§\" >out",
    "sh\t-c\tapp --token \\\n  § --fast",
    "ssh\tlocalhost\tsh -c 'app --password \"§\" input'",
    "python3\t-c\tconnect(user='me', password='§', token=\"§\")",
    "C:\\Windows\\cmd.exe\t/c\tapp.exe --token § & dir",
    "app\t--secret-string\t§\t--secret-value\t§\t--token-value=§",
    "env\tSECRET_KEY_PROD=§\tTOKEN_GITHUB=§\tPASSWORD_DB=§\tMY_API_KEY_OLD=§\tapp",
    "app\t--adminpass=§\t--userpass=§\t--rootpw=§\t--db-pass\t§\t--smtp-pass=§\t--pass\t§",
    "app\t--proxy=user:§@10.0.0.1\tuser:§@[::1]:80\tjdbc:oracle:thin:scott/§@h",
    "app\t{\"apiKey\" : \"§\"}\t{\\\"password\\\":\\\"§\\\"}\t{token: \"§\", secret:'§'}",
    "curl\t-sSfLu\tu:§\t-uu:§",
    "redis-cli\t-h\tmongo\t-a\t§",
    "mongosh\t--host\tmysql\t-p\t§",
    "sudo\t-u\tmysql\tpodman\tlogin\t-u\tcurl\t-p\t§",
};

static const char *const ORDINARY[] = {
    "app\t--max-tokens\t100\t--max-tokens=100\t--tokenizer=bpe\t--tokenizer\tbpe\t--eos-token\t</s>",
    "sort\t--key=2\t--key\t2,3n\t-k\t2",
    "app\t--password-file\tf\t--password-file=f\t--token-url=http://localhost/\tTOKEN_PATH=/a\t--secret-name\tdb",
    "app\t--no-password\tnext\t--ask-password\tnext\t--password-stdin\tnext\t--password\t--verbose",
    "app\t--token=\t--token\t\t--password\t-v",
    "app\tpassword\tnext\ttoken\tnext\tsecret.txt\t--bypass\ta\t--passes=inline\t--compass\tnorth",
    "app\t--author\tme\t--auth=basic\t--keyboard=us\t--sort-key=name\t--credentials\t./me.json",
    "app\t--cache-key=0123456789abcdef0123\t--gtest_filter=Token.Parses:Secret.*",
    "ffmpeg\t-pass\t1",
    "cc\t-DUSE_TOKEN=1\t-DHAVE_PASSWORD\ta.c\t-Rpass=inline\t-o\ttoken\t-MT\ttoken.o",
    "env\tPWD=/home/me\tOLDPWD=/\tSSH_AUTH_SOCK=/tmp/a\tapp",
    "app\thttp://localhost:8080/a@b\tssh://git@localhost/a\tgit@localhost:a/b.git\thttp://[::1]:80/@me",
    "app\tmailto:me@example.com\tdocker://debian:12@sha256:0123\tnpm:left-pad@1.3.0\tlibc.so.6:memcpy@GLIBC_2.14",
    "app\tauth::token::parse\ttoken:refresh\tdb-secret:/run/a\t-m\ttoken: parse the last one too",
    "echo\tcannot run ./cookie: no such file\ttest_authorization: it failed",
    "mkdir\t-p\ta",
    "mysql\t-p\tshop",
    "curl\t-u\tme\t-H\tAccept: text/plain",
    "sh\t-c\tmysql shop; cp -pr a b; echo it's the password; app --token; ls",
    "app\t--pass\tinline\t--opt-pass=gvn\t--render-pass\tshadow\t-debug-pass=Structure\t--expect-pass\tcase1",
    "app\t--low-pass\t4000\t--high-pass=0.5\t--dump-token\ta.c\t--auth=ldap\t--pwd\tbuild\t--pw\t1920",
    "app\t--primary-key\tcustomer_id_2024_v1\t--signature\ttransfer(address,uint256)",
    "mongoose\t-p\t8080",
    "app\ttests/enc\t-k\t16\tlogin\t-p\t8080",
    "docker\trun\t-p\t80:80\tapp",
    "app\thttp://host:$PORT/@scope/pkg\thttp://host:${PORT}/pkg@1/a\thttp://host:80/pkg@1.0/a",
    "app\tpostgres://h:5432/db?user=me@example.com\tjdbc:oracle:thin:@h:1521/db\tjdbc:oracle:thin:@//h/a@b",
    "env\tSECRET_KEY_FILE=key\tPASSWORD_STORE_DIR=a\tTOKEN_TYPE=word\tMAX_TOKEN_LEN=4096\tTOKENIZER_A=b\tapp",
    "app\t{\"token_type\" : \"word\", max_tokens: \"9\"}",
};

static lp_command_words words_of(const char *line) {
    lp_command_words words = {0};
    for (const char *at = line;; at++) {
        size_t length = strcspn(at, "\t");
        LP_VECTOR_PUSH(&words, lp_memdup(at, length));
        at += length;
        if (!*at)
            return words;
    }
}

static char *mask(const char *line) {
    lp_command_words words = words_of(line), masked = lp_mask_command((const char *const *)words.items, words.count);
    struct lp_buffer text = {0};
    LP_VECTOR_EACH (word, &masked) {
        lp_buffer_put_text(&text, word == masked.items ? "" : "\t");
        lp_buffer_put_text(&text, *word);
    }
    lp_command_words_deinit(&masked);
    lp_command_words_deinit(&words);
    return lp_buffer_take_text(&text);
}

static void assert_masked_as(const char *line, const char *expected) {
    char *masked = mask(line);
    assert_string_equal(masked, expected);
    free(masked);
}

static char *replaced(const char *text, const char *old, const char *new) {
    struct lp_buffer result = {0};
    for (const char *at; (at = strstr(text, old)); text = at + strlen(old)) {
        lp_buffer_put(&result, text, (size_t)(at - text));
        lp_buffer_put_text(&result, new);
    }
    lp_buffer_put_text(&result, text);
    return lp_buffer_take_text(&result);
}

/* It starts with a capital letter, so it is no option or setting. */
static char *random_secret(uint64_t *seed, const char *alphabet) {
    size_t length = 6 + random_below(seed, 40);
    char *secret = lp_allocate(length + 1, 1);
    for (size_t i = 0; i < length; i++)
        secret[i] = alphabet[random_below(seed, i ? strlen(alphabet) : 3)];
    return secret;
}

TEST(any_secret_gives_the_same_masked_command) {
    uint64_t seed = 1;
    for (size_t i = 0; i < 50 * LP_COUNT(WITH_SECRETS); i++) {
        const char *pattern = WITH_SECRETS[i % LP_COUNT(WITH_SECRETS)];
        char *secret = random_secret(&seed, "XYZabc019_-+.%!");
        char *line = replaced(pattern, "§", secret), *expected = replaced(pattern, "§", LP_MASK);
        assert_masked_as(line, expected);
        assert_masked_as(expected, expected);
        free(expected);
        free(line);
        free(secret);
    }
}

TEST(a_whole_argument_is_masked_whatever_it_holds) {
    static const char *const patterns[] = {"app\t--token=§\ta", "app\t--password\t§\ta", "env\tAPI_KEY=§\ta",
                                           "java\t-Da.password=§\ta"};
    uint64_t seed = 2;
    for (size_t i = 0; i < 2000; i++) {
        char *secret = random_secret(&seed, "XYZa0 '\"\\;&|=:/@#?$(){}*\n\xff");
        char *line = replaced(patterns[i % LP_COUNT(patterns)], "§", secret);
        char *expected = replaced(patterns[i % LP_COUNT(patterns)], "§", LP_MASK);
        assert_masked_as(line, expected);
        free(expected);
        free(line);
        free(secret);
    }
}

TEST(ordinary_arguments_stay) {
    for (size_t i = 0; i < LP_COUNT(ORDINARY); i++)
        assert_masked_as(ORDINARY[i], ORDINARY[i]);
}

TEST(awkward_secrets) {
    assert_masked_as("app\tpostgres://me:a@b:c@localhost/a@b", "app\tpostgres://me:***@localhost/a@b");
    assert_masked_as("app\tpostgres://me:a/b#c@localhost/a", "app\tpostgres://me:***@localhost/a");
    assert_masked_as("git\thttps://ghp_0123456789abcdef@localhost/a", "git\thttps://***@localhost/a");
    assert_masked_as("app\t--key=0123456789abcdef\t--token\t-Xa9_b", "app\t--key=***\t--token\t***");
    assert_masked_as("app\t--token=***abc", "app\t--token=***");
    assert_masked_as("psql\thost=a password='b \\' c' port=1", "psql\thost=a password='***' port=1");
    assert_masked_as("psql\thost=a password=b;c&d port=1", "psql\thost=a password=*** port=1");
    assert_masked_as("app\tServer=a;Password=b c;Port=1", "app\tServer=a;Password=***;Port=1");
    assert_masked_as("sh\t-c\tapp --token a\\ b c", "sh\t-c\tapp --token *** c");
    assert_masked_as("sh\t-c\tapp --token='a; b' c", "sh\t-c\tapp --token='***' c");
    assert_masked_as("app\t--password\t-abcdef\t--pass=hunter2", "app\t--password\t***\t--pass=***");
    assert_masked_as("app\t--db-pass\tx\t--pass=word\tPwd=word;", "app\t--db-pass\t***\t--pass=***\tPwd=***;");
    assert_masked_as("app\t--key\t550e8400-e29b-41d4-a716-446655440000", "app\t--key\t***");
    assert_masked_as("app\t{\\\"token\\\":\\\"a\\\\\\\"b\\\"}", "app\t{\\\"token\\\":\\\"***\\\"}");
}

TEST(a_password_that_should_have_been_escaped) {
    assert_masked_as("app\tpostgres://u:1234/a@h/db", "app\tpostgres://u:***@h/db");
    assert_masked_as("app\tpostgres://u:12?a@h/db", "app\tpostgres://u:***@h/db");
    assert_masked_as("app\tpostgres://u:p@ss/a@h/db", "app\tpostgres://u:***@h/db");
    assert_masked_as("app\tmysql+pymysql://u:1#a@h", "app\tmysql+pymysql://u:***@h");
    assert_masked_as("app\thttps://u:$a/b@h/", "app\thttps://u:***@h/");
}

TEST(a_message_keeps_its_punctuation) {
    char *masked = lp_mask_text("cannot run TOKEN=a:b: it is not --token c; try 'x --token=\"d, e\"'");
    assert_string_equal(masked, "cannot run TOKEN=***: it is not --token ***; try 'x --token=\"***\"'");
    free(masked);
}

TEST(no_secret_is_left_once_the_arguments_are_joined) {
    for (size_t i = 0; i < LP_COUNT(WITH_SECRETS); i++) {
        char *line = replaced(WITH_SECRETS[i], "§", "Hunter2"), *text = replaced(line, "\t", " ");
        char *masked = lp_mask_text(text);
        if (strstr(masked, "Hunter2"))
            fail_msg("%s", masked);
        free(masked);
        free(text);
        free(line);
    }
}

/* Masking only ever puts a mask in the place of something. */
TEST(any_text_is_safe_to_mask) {
    static const char *const pieces[] = {"sh\t-c\t", "--token", "password", "Authorization",
                                         "Bearer",   "curl",    "-u",       "-H",
                                         "://",      "=",       ":",        "@",
                                         " ",        "\t",      "'",        "\"",
                                         "\\",       ";",       "&",        "{",
                                         "]",        "/",       "a",        "-"};
    uint64_t seed = 3;
    for (size_t i = 0; i < 20000; i++) {
        struct lp_buffer buffer = {0};
        for (size_t left = random_below(&seed, 16); left > 0; left--)
            lp_buffer_put_text(&buffer, pieces[random_below(&seed, LP_COUNT(pieces))]);
        char *line = lp_buffer_take_text(&buffer), *results[] = {mask(line), lp_mask_text(line)};
        for (size_t k = 0; k < LP_COUNT(results); k++) {
            char *glob = replaced(results[k], "\\", "\\\\");
            assert_true(lp_glob_matches(glob, line));
            free(glob);
            free(results[k]);
        }
        free(line);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_secret_gives_the_same_masked_command),
        cmocka_unit_test(a_whole_argument_is_masked_whatever_it_holds),
        cmocka_unit_test(ordinary_arguments_stay),
        cmocka_unit_test(awkward_secrets),
        cmocka_unit_test(a_password_that_should_have_been_escaped),
        cmocka_unit_test(a_message_keeps_its_punctuation),
        cmocka_unit_test(no_secret_is_left_once_the_arguments_are_joined),
        cmocka_unit_test(any_text_is_safe_to_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
