// The typed macros have a second definition for C++.
#include "macros.c"
