/* Calls the functions of tokens.lx, through the header that `lazix compile` wrote, and checks their results. */
#include "tokens.h"

#include <stdbool.h>
#include <stdio.h>

int main(void) {
    float rows[3][2] = {{1, 2}, {3, 4}, {5, 6}}, embedded[2][2] = {{0}};
    int64_t padded[] = {2, -100, 0, -100};
    lx_array table = tokens_array(rows, LX_F32, 2, (int64_t[]){3, 2});
    lx_array all = tokens_array(padded, LX_I64, 1, (int64_t[]){4});

    /* The library allocates the first result, whose size depends on the data. The second goes into our own memory. */
    lx_array ids = {0}, result = {.data = embedded, .capacity = sizeof embedded};
    if (tokens_drop_padding(&all, -100, &ids, NULL) != LX_OK ||
        tokens_embed(&table, &ids, 0.5, &result, NULL) != LX_OK) {
        fprintf(stderr, "%s\n", tokens_message());
        return 1;
    }
    printf("%d tokens: [%g %g] [%g %g]\n", (int)ids.shape[0], embedded[0][0], embedded[0][1], embedded[1][0],
           embedded[1][1]);
    bool right = ids.shape[0] == 2 && embedded[0][0] == 2.5F && embedded[0][1] == 3 && embedded[1][0] == 0.5F &&
                 embedded[1][1] == 1;
    tokens_release(ids.owner);

    lx_array unused = {0};
    right = right && tokens_embed(&table, &all, 1, &unused, NULL) == LX_INDEX_ERROR;
    printf("refused: %s\n", tokens_message());
    puts(right ? "ok" : "wrong result");
    return !right;
}
