/* Undoes the names that the C# compiler gives to async methods, iterators, lambdas, local functions and top-level
 * statements. Any thread may call it. */
#pragma once

/* From the runtime's "Shop.Orders+<Search>d__4" and "MoveNext" to "Shop.Orders.Search". A lambda takes the name of the
 * method that it stands in, and a local function adds its own. Type arguments are left out. The caller frees it. */
char *source_method_name(const char *type, const char *method);
