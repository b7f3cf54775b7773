/* The version of the clBLAS interface that Kiln implements. */
#define clblasVersionMajor 2
#define clblasVersionMinor 12
#define clblasVersionPatch 0
