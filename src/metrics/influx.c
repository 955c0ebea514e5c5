#include "metrics/influx.h"

#include "base/file.h"
#include "base/memory.h"
#include "linux/trust.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

static CURL *server;
static struct curl_slist *headers;
static char answer[200];

static size_t keep_answer(const char *bytes, size_t size, size_t count, void *context)
{
    size_t used = strlen(answer);

    (void)context;
    snprintf(answer + used, sizeof answer - used, "%.*s", (int)MIN(size * count, sizeof answer),
             bytes);
    return size * count;
}

/* The first line that is not blank. */
static char *read_credentials(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0) {
        error_set_errno("cannot open %s", path);
        return NULL;
    }
    if (status.st_mode & S_IRWXO) {
        error_set(0, "%s is open to every user; run chmod o-rwx", path);
        return NULL;
    }

    AUTO_FREE char *text =
        trust_file(path, &status) < 0 ? NULL : file_read_fd(fd, path, 4096, NULL);

    if (!text)
        return NULL;

    const char *start = text_after(text, "\xef\xbb\xbf") ? text + 3 : text;

    start += strspn(start, " \t\r\n");

    size_t length = strcspn(start, "\r\n");

    while (length && strchr(" \t", start[length - 1]))
        length--;
    if (!length)
        error_set(0, "%s is empty", path);
    return length ? text_copy_part(start, length) : NULL;
}

static int authenticate(const struct config *config)
{
    AUTO_FREE char *secret = read_credentials(config->influx_credentials);

    if (!secret)
        return fail_in("InfluxCredentialsFile");
    if (!config->influx_org && strchr(secret, ':')) {
        curl_easy_setopt(server, CURLOPT_USERPWD, secret);
    } else {
        AUTO_FREE char *header = text_format("Authorization: Token %s", secret);

        headers = memory_checked(curl_slist_append(headers, header));
    }
    return 0;
}

static char *write_url(const struct config *config)
{
    const char *base = config->influx_url;
    int length = (int)strlen(base) - (base[strlen(base) - 1] == '/');
    char *database = memory_checked(
        curl_easy_escape(server, config->influx_database ? config->influx_database : "jobcell", 0));
    char *org = config->influx_org ? curl_easy_escape(server, config->influx_org, 0) : NULL;
    char *url = org ? text_format("%.*s/api/v2/write?org=%s&bucket=%s", length, base, org, database)
                    : text_format("%.*s/write?db=%s", length, base, database);

    curl_free(database);
    curl_free(org);
    return url;
}

int influx_open(const struct config *config)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(server = curl_easy_init()))
        return fail("libcurl does not start");
    headers = memory_checked(curl_slist_append(NULL, "Content-Type: text/plain; charset=utf-8"));
    if (config->influx_credentials && authenticate(config) < 0)
        return -1;

    AUTO_FREE char *url = write_url(config);

    curl_easy_setopt(server, CURLOPT_URL, url);
    curl_easy_setopt(server, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(server, CURLOPT_USERAGENT, "jobcell/" JOBCELL_VERSION);
    curl_easy_setopt(server, CURLOPT_WRITEFUNCTION, keep_answer);
    curl_easy_setopt(server, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(server, CURLOPT_TIMEOUT, 10L);
    return 0;
}

enum delivery influx_write(const char *points)
{
    long status = 0;

    *answer = '\0';
    curl_easy_setopt(server, CURLOPT_POSTFIELDS, points);

    CURLcode code = curl_easy_perform(server);

    if (code != CURLE_OK) {
        error_set(0, "%s", curl_easy_strerror(code));
        return WORTH_RETRYING;
    }
    curl_easy_getinfo(server, CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 == 2)
        return DELIVERED;
    /* Such an answer may repeat what we sent. */
    if (status == 401 || status == 403)
        error_set(0, "it refuses the credentials (HTTP %ld)", status);
    else
        error_set(0, "HTTP %ld %.*s", status, (int)strcspn(answer, "\n"), answer);
    return status == 400 || status == 413 || status == 422 ? REJECTED : WORTH_RETRYING;
}
