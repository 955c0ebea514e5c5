/* A client of Slurm's PMI2: each task publishes its rank, and reads its neighbour's. */
#include <err.h>
#include <slurm/pmi2.h>
#include <stdio.h>

#define MUST(call) ((call) != PMI2_SUCCESS ? errx(1, "%s failed", #call) : (void)0)

int main(void)
{
    char key[PMI2_MAX_KEYLEN];
    char value[PMI2_MAX_VALLEN];
    int spawned = 0;
    int size = 0;
    int rank = 0;
    int unused = 0;

    MUST(PMI2_Init(&spawned, &size, &rank, &unused));
    snprintf(key, sizeof key, "rank-%d", rank);
    snprintf(value, sizeof value, "%d", rank);
    MUST(PMI2_KVS_Put(key, value));
    MUST(PMI2_KVS_Fence());
    snprintf(key, sizeof key, "rank-%d", (rank + 1) % size);
    MUST(PMI2_KVS_Get(NULL, PMI2_ID_NULL, key, value, sizeof value, &unused));
    printf("%d hears from %s\n", rank, value);
    MUST(PMI2_Finalize());
    return 0;
}
