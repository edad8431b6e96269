/*
 * liblttng-ust.so.0 has no code. .NET asks for two libraries by name; this one answers to the first name and pulls in
 * the second, which holds the bridge.
 */
