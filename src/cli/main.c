#include "cli/cli.h"

int main(int argc, char **argv)
{
    reserve_standard_streams();
    return dispatch(argc, argv, NULL);
}
