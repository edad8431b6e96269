"""The tracing profiles, written down apart from the daemon's own table so that tests can check one by the other."""

MASKS = {"light": 0x1000000019, "standard": 0x1000008019, "detailed": 0xB00000D01F}

_LIGHT = """
    RuntimeInformationStart AppDomainUnload_V1 MethodJittingStarted_V1 MethodLoadVerbose_V1 MethodLoadVerbose_V2
    MethodUnloadVerbose_V1 AssemblyLoad_V1 AssemblyUnload_V1 ModuleLoad_V2 ModuleUnload_V2
    GCStart GCStart_V2 GCEnd_V1 GCSuspendEEBegin_V1 GCSuspendEEEnd_V1 GCRestartEEEnd_V1
    GCHeapStats_V1 GCHeapStats_V2
""".split()
_STANDARD = _LIGHT + """
    GCMarkWithType GCAllocationTick_V3 GCAllocationTick_V4 GCPerHeapHistory_V3 GCDynamicEvent ExceptionCatchStart
""".split()
_DETAILED = _STANDARD + """
    AssemblyLoadStart AssemblyLoadStop TypeLoadStart TypeLoadStop R2RGetEntryPointStart R2RGetEntryPoint
    MethodJitInliningSucceeded MethodJitInliningFailed MethodJitTailCallSucceeded MethodJitTailCallFailed
    SetGCHandle DestroyGCHandle PinObjectAtGCTime ContentionStart_V1 ContentionStart_V2 ContentionStop_V1
""".split()
_BRIDGE = ["clrwatch:process_start", "clrwatch:process_identity", "clrwatch:process_exit"]
_EVENTS = {"light": _LIGHT, "standard": _STANDARD, "detailed": _DETAILED}


def event_rules(profile):
    """Returns the arguments of each `lttng enable-event` that the profile needs."""
    rules = [[",".join(_BRIDGE + [f"DotNETRuntime:{name}" for name in _EVENTS[profile]])]]
    if profile != "light":
        # The GC sends allocation ticks only while this tracepoint is on. The filter drops its own events.
        rules.append(["DotNETRuntime:GCJoin_V2", "--filter", "Heap < 0"])
        rules[0][0] += ",clrwatch:verbose_gc"
    return rules


def runtime_variables(profile):
    """Returns the variables that make a runtime emit the profile's events."""
    return {
        "DOTNET_EnableEventLog": "1",
        "DOTNET_EventSourceFilter": "none",
        "DOTNET_LTTngConfig": f"Microsoft-Windows-DotNETRuntime:{MASKS[profile]:#x}:5",
    }
