/*
 * Finds the sites of a runtime that does not list them. The linker of .NET 11 drops the list that a library registers,
 * so that runtime registers NULL, although its code still tests every site. Callers hold the registry lock.
 */
#pragma once

#include "abi0.h"

/* Returns the loaded runtime's array of sites, not yet validated, or NULL if there is none or it has a list. */
struct abi0_site *unlisted_sites_find(int *ret_count);
