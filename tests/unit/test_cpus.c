/* Lists of CPUs, and the choice of CPUs and GPUs on a made-up machine. */
#include "resource/slots/allocator.h"

#include "base/file.h"
#include "support.h"

/* Two nodes of four cores, with two threads each: CPU N and CPU N + 8 are one core. */
static void make_machine(void)
{
    for (int cpu = 0; cpu < 16; cpu++) {
        AUTO_FREE char *folder = text_format("cpu/cpu%d/topology", cpu);
        AUTO_FREE char *path = text_format("%s/thread_siblings_list", folder);
        AUTO_FREE char *siblings = text_format("%d,%d\n", cpu % 8, cpu % 8 + 8);

        folder_make_all(folder, 0755);
        put_file(path, siblings);
    }
    folder_make_all("node/node0", 0755);
    folder_make_all("node/node1", 0755);
    put_file("node/node0/cpulist", "0-3,8-11\n");
    put_file("node/node1/cpulist", "4-7,12-15\n");
}

static void expect(enum grain grain, const char *allowed, const char *taken, int count,
                   const char *wanted)
{
    cpu_set_t sets[] = {cpus_parse(allowed), cpus_parse(taken), {{0}}};
    AUTO_FREE struct topology *topology = topology_read(".", &sets[0]);
    int64_t room = allocate_cpus(topology, &sets[1], count, grain, &sets[2]);
    AUTO_FREE char *chosen = cpus_format(&sets[2]);

    assert_string_equal(chosen, wanted);
    assert_int_equal(room >= count, *wanted != '\0');
}

TEST(whole_cores_are_chosen_on_the_fullest_node_that_has_room)
{
    make_machine();
    expect(GRAIN_CORES, "0-15", "", 1, "0,8");
    expect(GRAIN_CORES, "0-15", "", 3, "0-1,8-9");
    expect(GRAIN_CORES, "0-15", "4", 2, "5,13");
    expect(GRAIN_CORES, "0-15", "0-1", 6, "4-6,12-14");
    expect(GRAIN_CORES, "0-15", "0-1", 10, "2,4-7,10,12-15");
    expect(GRAIN_CORES, "0-15", "8", 15, "");
    expect(GRAIN_CORES, "2-5", "", 3, "2-4");
}

TEST(a_job_stays_within_one_cache_where_one_has_room)
{
    make_machine();
    for (int cpu = 0; cpu < 4; cpu++) {
        AUTO_FREE char *folder = text_format("cpu/cpu%d/cache/index3", cpu);
        AUTO_FREE char *path = text_format("%s/shared_cpu_list", folder);

        folder_make_all(folder, 0755);
        put_file(path, cpu < 2 ? "0-1,8-9\n" : "2-3,10-11\n");
    }
    expect(GRAIN_THREADS, "0-3,8-11", "0", 4, "2-3,10-11");
    expect(GRAIN_THREADS, "0-3,8-11", "2", 2, "3,11");
}

TEST(threads_break_into_as_few_free_cores_as_can_be)
{
    make_machine();
    expect(GRAIN_THREADS, "0-15", "", 1, "0");
    expect(GRAIN_THREADS, "0-15", "0", 1, "8");
    expect(GRAIN_THREADS, "0-15", "0", 2, "1,9");
    expect(GRAIN_THREADS, "0-15", "0", 3, "1,8-9");
    expect(GRAIN_THREADS, "0-15", "0", 8, "4-7,12-15");
    expect(GRAIN_THREADS, "0-15", "0", 15, "1-15");
    expect(GRAIN_THREADS, "0-15", "0", 16, "");
}

TEST(threads_are_exactly_as_many_as_wanted_and_never_anothers)
{
    make_machine();
    for (int round = 0; round < 300; round++) {
        cpu_set_t allowed = {0};
        cpu_set_t taken = {0};
        cpu_set_t chosen;

        for (size_t cpu = 0; cpu < 16; cpu++) {
            if (random_below(4))
                CPU_SET(cpu, &allowed);
            if (!random_below(3))
                CPU_SET(cpu, &taken);
        }

        AUTO_FREE struct topology *topology = topology_read(".", &allowed);
        int64_t count = (int64_t)random_below(12);
        int64_t room = allocate_cpus(topology, &taken, count, GRAIN_THREADS, &chosen);

        cpus_remove(&allowed, &taken);
        assert_int_equal(room, CPU_COUNT(&allowed));
        assert_int_equal(CPU_COUNT(&chosen), room < count ? 0 : count);
        cpus_remove(&chosen, &allowed);
        assert_int_equal(CPU_COUNT(&chosen), 0);
    }
}

TEST(the_first_free_gpus_are_chosen_or_none)
{
    AUTO_STRINGS struct strings pool = strings_split("a,b,c,d", ",");
    AUTO_STRINGS struct strings taken = strings_split("b", ",");
    AUTO_STRINGS struct strings chosen = {0};

    assert_int_equal(allocate_gpus(&pool, &taken, 4, &chosen), 3);
    assert_int_equal(chosen.count, 0);
    assert_int_equal(allocate_gpus(&pool, &taken, 2, &chosen), 3);

    AUTO_FREE char *list = strings_join(&chosen, ",");

    assert_string_equal(list, "a,c");
}

TEST(any_set_reads_back)
{
    for (int round = 0; round < 300; round++) {
        cpu_set_t cpus = {0};

        for (size_t left = random_below(900); left > 0; left--)
            CPU_SET(random_below(CPU_SETSIZE), &cpus);

        AUTO_FREE char *list = cpus_format(&cpus);
        cpu_set_t back = cpus_parse(list);

        check(CPU_EQUAL(&cpus, &back), "%s", list);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE_IN_FOLDER(whole_cores_are_chosen_on_the_fullest_node_that_has_room),
        CASE_IN_FOLDER(a_job_stays_within_one_cache_where_one_has_room),
        CASE_IN_FOLDER(threads_break_into_as_few_free_cores_as_can_be),
        CASE_IN_FOLDER(threads_are_exactly_as_many_as_wanted_and_never_anothers),
        CASE(the_first_free_gpus_are_chosen_or_none),
        CASE(any_set_reads_back),
    };

    return RUN(tests);
}
