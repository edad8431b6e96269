# What an application's pod needs: the variables, the two mounts and their volumes. Its image needs two lines:
#   RUN apt-get update && apt-get install --yes --no-install-recommends liblttng-ust1
#   COPY --from=clrwatch /usr/lib/clrwatch /usr/lib/clrwatch
apiVersion: v1
kind: Pod
metadata:
  name: shop
spec:
  containers:
    - name: shop
      image: shop
      env: # from `clrwatch env`
        - {name: LD_PRELOAD, value: /usr/lib/clrwatch/liblttng-ust.so.0}
        - {name: DOTNET_EnableEventLog, value: "1"}
        - {name: DOTNET_LTTngConfig, value: "Microsoft-Windows-DotNETRuntime:0x1000008019:5"}
        - {name: DOTNET_EventSourceFilter, value: none}
        - {name: LTTNG_UST_WITHOUT_BADDR_STATEDUMP, value: "1"}
      volumeMounts:
        - {name: lttng, mountPath: /var/run/lttng, readOnly: true}
        - {name: shm, mountPath: /dev/shm}
  volumes:
    - {name: lttng, hostPath: {path: /run/lttng, type: DirectoryOrCreate}}
    - {name: shm, hostPath: {path: /dev/shm, type: Directory}}
