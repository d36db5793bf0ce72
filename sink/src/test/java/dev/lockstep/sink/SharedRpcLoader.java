package dev.lockstep.sink;

import java.lang.reflect.Proxy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.runtime.rpc.RpcSystemLoader;
import org.apache.flink.runtime.rpc.pekko.PekkoRpcSystemLoader;

/**
 * Loads Flink's RPC classes once for all tests of a JVM. Flink would unpack, load and compile them
 * for each cluster, which takes seconds. Each still has an actor system of its own.
 */
public final class SharedRpcLoader implements RpcSystemLoader {
  private static final RpcSystem LOADED =
      new PekkoRpcSystemLoader().loadRpcSystem(new Configuration());

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(LOADED::close));
  }

  @Override
  public int getLoadPriority() {
    return new PekkoRpcSystemLoader().getLoadPriority() - 1;
  }

  @Override
  public RpcSystem loadRpcSystem(Configuration configuration) {
    return (RpcSystem)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {RpcSystem.class},
            (proxy, method, arguments) ->
                method.getName().equals("close") ? null : method.invoke(LOADED, arguments));
  }
}
