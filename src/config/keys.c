#include "config/keys.h"

#include "base/clock.h"
#include "base/units.h"
#include "config/config.h"
#include "config/dir_conf.h"
#include "config/gres.h"
#include "config/tres.h"

#include <string.h>

static int check_base_path(const char *text)
{
    if (strcasecmp(text, "none") == 0)
        return 0;
    if (*text != '/')
        return fail("'%s' is neither an absolute path nor none", text);
    if (text_has_word(text, "/", ".."))
        return fail("'%s' may not contain '..'", text);
    return 0;
}

static int check_timeout(const char *text)
{
    int64_t timeout = 0;

    if (duration_parse(text, &timeout) < 0)
        return -1;
    return timeout >= SECOND ? 0 : fail("it must be at least 1s");
}

static int check_history_size(const char *text)
{
    int64_t size = 0;

    if (size_parse(text, &size) < 0)
        return -1;
    return size <= GIB ? 0 : fail("it may be 1G at most");
}

/* The text is not repeated, since it may have a password in it. */
static int check_url(const char *text)
{
    if (strncasecmp(text, "http://", 7) != 0 && strncasecmp(text, "https://", 8) != 0)
        return fail("it must start with http:// or https://");
    if (strpbrk(text, "@?"))
        return fail("give only the server's address; a password goes in InfluxCredentialsFile");
    return 0;
}

static int check_interval(const char *text)
{
    int64_t interval = 0;

    if (duration_parse(text, &interval) < 0)
        return -1;
    return interval >= SECOND / 10 ? 0 : fail("it must be at least 100ms");
}

int config_check_backend(const char *name)
{
    static const char *const known[] = {"dir", "tmpfs", "image", "quota", "lvm", NULL};
    struct suggestion suggestion = {.typed = name};

    for (const char *const *backend = known; *backend; backend++) {
        if (text_equal(name, *backend))
            return 0;
        suggestion_offer(&suggestion, *backend);
    }
    error_set(0, "there is no back end '%s' (dir, tmpfs, image, quota, lvm)", name);
    return suggestion_advise(&suggestion, "");
}

static int check_gres(const char *text)
{
    return gres_parse(text, &(struct gres){0});
}

static int check_features(const char *text)
{
    const char *odd = strpbrk(text, "&|*()[] \t");

    return odd ? fail("it is a list of names with commas, and may not contain '%c'", *odd) : 0;
}

static int check_default_memory(const char *text)
{
    int64_t size = 0;

    if (megabytes_parse(text, &size) < 0)
        return -1;
    return size && size < MIB ? fail("it must be at least 1M") : 0;
}

static int check_half_life(const char *text)
{
    int64_t time = 0;

    if (setting_assign(&(struct setting){.type = VALUE_MINUTES}, &time, text) < 0)
        return -1;
    return time >= SECOND ? 0 : fail("it must be at least 1s, since past use always fades");
}

static int check_tres(const char *text)
{
    return tres_parse(text, &(struct tres){0});
}

static int check_gpu_type(const char *text)
{
    size_t length = strcspn(text, ":, \t");

    if (!length || !text_after(text + length, ":/"))
        return fail("'%.40s' is not a type and its devices, such as a100:/dev/nvidia[01]", text);
    return 0;
}

#define KEY(key, kind, member)                                                                     \
    .name = (key), .type = (kind), .offset = offsetof(struct config, member)

const struct setting config_keys[] = {
    {KEY("BasePath", VALUE_TEXT, base_path), .check = check_base_path},
    {KEY("AutoBasePath", VALUE_BOOL, auto_base_path)},
    {KEY("BaseIsMount", VALUE_BOOL, base_is_mount)},
    {KEY("MinFree", VALUE_SIZE, min_free)},
    {KEY("StateDir", VALUE_PATH, state_dir)},
    {KEY("DataDir", VALUE_PATH, data_dir)},
    {KEY("Dirs", VALUE_PATHS, dirs)},
    {KEY("DirConf", VALUE_REPEATED, dir_confs), .check = dir_conf_check},
    {KEY("PassThrough", VALUE_PATHS, pass_through)},
    {KEY("Shared", VALUE_BOOL, shared)},
    {KEY("PrivateIPC", VALUE_BOOL, private_ipc)},
    {KEY("PrivatePIDs", VALUE_BOOL, private_pids)},
    {KEY("EntireStepInNS", VALUE_BOOL, entire_step)},
    {KEY("Backend", VALUE_TEXT, backend), .check = config_check_backend},
    {KEY("Scratch", VALUE_SIZE, scratch)},
    {KEY("VolumeGroup", VALUE_TEXT, volume_group), .check = config_check_name},
    {KEY("ThinPool", VALUE_TEXT, thin_pool), .check = config_check_name},
    {KEY("Overcommit", VALUE_BOOL, overcommit)},
    {KEY("BackgroundDelete", VALUE_BOOL, background_delete)},
    {KEY("CgroupParent", VALUE_PATH, cgroup_parent)},
    {KEY("Grace", VALUE_DURATION, grace)},
    {KEY("KillTimeout", VALUE_DURATION, kill_timeout), .check = check_timeout},
    {KEY("SweepInterval", VALUE_DURATION, sweep_interval)},
    {KEY("InitScript", VALUE_PATH, init_script)},
    {KEY("CloneNSScript", VALUE_PATH, clone_script)},
    {KEY("CloneNSScript_Wait", VALUE_SECONDS, clone_script_wait)},
    {KEY("CloneNSEpilog", VALUE_PATH, clone_epilog)},
    {KEY("CloneNSEpilog_Wait", VALUE_SECONDS, clone_epilog_wait)},
    {KEY("Prolog", VALUE_PATH, prolog)},
    {KEY("Epilog", VALUE_PATH, epilog)},
    {KEY("HookTimeout", VALUE_DURATION, hook_timeout), .check = check_timeout},
    {KEY("StageTimeout", VALUE_DURATION, stage_timeout), .check = check_timeout},
    {KEY("HoldLimit", VALUE_SIZE, hold_limit)},
    {KEY("HoldExpiry", VALUE_DURATION, hold_expiry)},
    {KEY("MaxScratch", VALUE_SIZE, max_scratch)},
    {KEY("MaxShm", VALUE_SIZE, max_shm)},
    {KEY("TmpAsScratch", VALUE_BOOL, tmp_as_scratch)},
    {KEY("ScratchGres", VALUE_TEXT, scratch_gres), .check = check_gres},
    {KEY("HungStepAfter", VALUE_DURATION, hung_step_after)},
    {KEY("EndHungSteps", VALUE_BOOL, end_hung_steps), .differs_if_unset = true},
    {KEY("DrainAfter", VALUE_DURATION, drain_after)},
    {KEY("SlurmBinDir", VALUE_PATH, scheduler_bin_dir)},
    {KEY("UnenforcedMemory", VALUE_BOOL, unenforced_memory)},
    {KEY("Features", VALUE_TEXT, features), .check = check_features},
    {KEY("DefaultTime", VALUE_MINUTES, default_time)},
    {KEY("MaxTime", VALUE_MINUTES, max_time)},
    {KEY("DefMemPerCPU", VALUE_MEBIBYTES, memory_per_cpu), .check = check_default_memory},
    {KEY("MaxJobsPerUser", VALUE_COUNT, jobs_per_user)},
    {KEY("MaxSubmitJobsPerUser", VALUE_COUNT, submissions_per_user)},
    {KEY("MaxTRESPerUser", VALUE_TEXT, tres_per_user), .check = check_tres},
    {KEY("PriorityDecayHalfLife", VALUE_MINUTES, half_life), .check = check_half_life},
    {KEY("GraceTime", VALUE_SECONDS, preemption_grace)},
    {KEY("MailProg", VALUE_PATH, mail_program)},
    {KEY("Devices", VALUE_PATHS, devices)},
    {KEY("GpuType", VALUE_REPEATED, gpu_types), .check = check_gpu_type},
    {KEY("GpuWatchers", VALUE_TEXT, gpu_watchers)},
    {KEY("UnenforcedGpus", VALUE_BOOL, unenforced_gpus)},
    {KEY("Accounting", VALUE_BOOL, accounting)},
    {KEY("HistorySize", VALUE_SIZE, history_size), .check = check_history_size},
    {KEY("SampleInterval", VALUE_DURATION, sample_interval), .check = check_interval},
    {KEY("MetricsFile", VALUE_PATH, metrics_file)},
    {KEY("InfluxUrl", VALUE_TEXT, influx_url), .check = check_url},
    {KEY("InfluxDatabase", VALUE_TEXT, influx_database)},
    {KEY("InfluxOrg", VALUE_TEXT, influx_org)},
    {KEY("InfluxCredentialsFile", VALUE_PATH, influx_credentials)},
    {KEY("InfluxIdTag", VALUE_BOOL, influx_id_tag)},
    {0},
};

const struct setting *config_key_find(const char *name)
{
    struct suggestion suggestion = {.typed = name};

    for (const struct setting *key = config_keys; key->name; key++)
        if (strcasecmp(name, key->name) == 0)
            return key;
    for (const struct setting *key = config_keys; key->name; key++)
        suggestion_offer(&suggestion, key->name);
    suggestion_offer(&suggestion, "NodeName");
    error_set(0, "unknown key '%s'", name);
    suggestion_advise(&suggestion, "");
    return NULL;
}

bool config_key_is_for_root(const struct setting *key)
{
    return text_has_word("BasePath AutoBasePath BaseIsMount MinFree "
                         "DirConf StateDir DataDir Backend CgroupParent "
                         "Scratch VolumeGroup ThinPool MetricsFile InfluxUrl InfluxCredentialsFile "
                         "InitScript CloneNSScript CloneNSEpilog Prolog Epilog",
                         " ", key->name);
}
