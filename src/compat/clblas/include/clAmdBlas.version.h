/* The last version of the interface that went by the name clAmdBlas. */
#define clAmdBlasVersionMajor 2
#define clAmdBlasVersionMinor 0
#define clAmdBlasVersionPatch 0
