/*
 * The runtime calls the bridge through a table of function pointers, and zeroes that table at exit while its other
 * threads still run. Waiting for readers is not enough: a thread that has found the table filled, but has not yet
 * taken the read lock, goes on to call a null pointer.
 *
 * The runtime leaves the table alone if the library handle in it is null, so the bridge clears that handle.
 */
#pragma once

/* Looks for the table in the library that contains `address`. Takes the loader's lock. */
void call_table_preserve(const void *address);
