/* Slurm's sbatch also reads the common directives of PBS and of LSF. */
#include "base/items.h"
#include "base/memory.h"
#include "queue/compat/directives.h"
#include "queue/compat/flags.h"

#include <string.h>

/* Those that `translate` does not name are ignored, as by Slurm. */
#define PBS_FLAGS                                                                                  \
    "begin,a= account,A= checkpoint,c= prefix,C= chdir,d= workdir,w= error,e= hold,h "             \
    "interactive,I join,j= array,J= tasks,t= keep,k= resources,l= mail,m= mail-user,M= "           \
    "job-name,N= output,o= nice,p= partition,q= rerun,r= shell,S= user,u= variables,v= all,V "     \
    "attributes,W= silent,z"
#define LSF_FLAGS                                                                                  \
    "chdir,c= error,e= job-name,J= nodelist,m= mem-per-cpu,M= slots,n= output,o= partition,q= "    \
    "time,W= exclusive,x"
/* Those above that mean what sbatch's option of that name does. */
#define SAME_IN_SLURM                                                                              \
    "account array begin chdir error exclusive hold job-name mail-user mem-per-cpu nice nodelist " \
    "output partition time"

/* One of PBS's resources, such as walltime=1:00:00. */
static void translate_resource(const char *resource, struct strings *flags)
{
    static const char *const names[][2] = {
        {"walltime", "time"}, {"cput", "time"},         {"pcput", "time"},
        {"mem", "mem"},       {"file", "tmp"},          {"nice", "nice"},
        {"ncpus", "mincpus"}, {"proc", "constraint"},   {"mpiprocs", "ntasks-per-node"},
        {"select", "nodes"},  {"nodes", "nodes"},       {"ppn", "ntasks"},
        {"gpus", "gpus"},     {"naccelerators", "gpus"}};

    for (size_t i = 0; i < LENGTH(names); i++)
        items_add(flags, names[i][1], item_value(resource, names[i][0]));
}

static void translate_resources(const char *list, struct strings *flags)
{
    AUTO_STRINGS struct strings resources = strings_split(list, ",");

    STRINGS_EACH (resource, &resources) {
        bool has_parts = item_value(resource, "nodes") || item_value(resource, "select");
        AUTO_STRINGS struct strings parts = strings_split(resource, has_parts ? ":" : "");

        STRINGS_EACH (part, &parts)
            translate_resource(part, flags);
    }

    int64_t cpus = items_number(flags, "mincpus", 0);
    int64_t tasks = items_number(flags, "ntasks-per-node", 0);

    if (strstr(list, "mpiprocs=") && tasks > 0 && cpus > tasks && cpus % tasks == 0)
        items_add_number(flags, "cpus-per-task", cpus / tasks);
}

static void translate(const char *name, const char *value, struct strings *flags)
{
    if (text_has_word(SAME_IN_SLURM, " ", name))
        items_add(flags, name, value);
    else if (text_equal(name, "workdir"))
        items_add(flags, "chdir", value);
    else if (text_equal(name, "tasks"))
        items_add(flags, "array", value);
    else if (text_equal(name, "slots")) /* LEAST[,MOST] */
        items_add(flags, "ntasks", strchr(value, ',') ? strchr(value, ',') + 1 : value);
    else if (text_equal(name, "attributes"))
        items_add(flags, "dependency", item_value(value, "depend"));
    else if (text_equal(name, "resources"))
        translate_resources(value, flags);
    else if (text_equal(name, "variables"))
        strings_add(flags, text_format("export=%s,%s", items_text(flags, "export", ""), value));
}

/* Returns how many directives there were. */
static int translate_marked(const char *script, const char *mark, const char *known,
                            struct strings *flags)
{
    AUTO_STRINGS struct strings words = {0};
    AUTO_STRINGS struct strings theirs = {0};
    AUTO_STRINGS struct strings strays = {0};

    if (directives_words(script, mark, &words) < 0)
        return -1;
    /* LSF's one long option has a single dash. */
    STRINGS_EACH (word, &words)
        if (text_equal(word, "-cwd"))
            word[strlen("-c")] = '\0';
    if (flags_parse(known, words.items, false, &theirs, &strays) < 0) {
        error_prefix("%s", mark);
        return fail_advising("--ignore-pbs leaves such lines alone");
    }
    STRINGS_EACH (flag, &theirs) {
        AUTO_FREE char *name = text_copy_part(flag, strcspn(flag, "="));

        translate(name, item_value(flag, name), flags);
    }
    return (int)theirs.count;
}

int directives_translate(const char *script, struct strings *flags)
{
    int count = translate_marked(script, "#BSUB", LSF_FLAGS, flags);

    if (count == 0)
        count = translate_marked(script, "#PBS", PBS_FLAGS, flags);
    return count < 0 ? -1 : 0;
}
