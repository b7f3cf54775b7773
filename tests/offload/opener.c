#include <dlfcn.h>
#include <stddef.h>

// 1 if the library opens with no message, 0 if it fails with one, and otherwise -1.
int opens(const char* name) {
  const int opened = dlopen(name, RTLD_NOW) != NULL;
  return opened == (dlerror() == NULL) ? opened : -1;
}
