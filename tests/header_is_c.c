/* Compiled as C99, to keep C++ out of the public header. */
#include <rankfold/rankfold.h>
