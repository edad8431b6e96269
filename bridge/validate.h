/*
 * Checks on what a library hands to the bridge. ABI 0 descriptors are static data, so every pointer in them must
 * lead into that same library. Testing this before following a pointer turns an unknown layout into a refusal
 * instead of a crash. These functions write nothing, and give their reason through debug().
 */
#pragma once

#include <stdbool.h>

#include "abi0.h"

/* True for a .NET provider of the known version whose descriptors can all be read. */
bool validate_provider(const struct abi0_provider *provider);

/* True if the array is writable, and its sites all belong to .NET and are still untouched. */
bool validate_site_array(const struct abi0_site *array, int count);

/*
 * Returns the lowest of the sites if they all belong to .NET, are still untouched, and form one dense, writable
 * array of `count` sites. Otherwise returns NULL.
 */
struct abi0_site *validate_sites(struct abi0_site *const *sites, int count);
