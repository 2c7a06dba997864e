package dev.plumline.console;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How the process ends: its statuses, the signals that ask for it, and what is cleared up. */
public final class Exit {
  public static final int DONE = 0;
  public static final int FAILED = 1;
  public static final int WRONG_SETUP = 2;
  public static final int REJECTS = 3;

  /** A table differs from its source, or a job is dead or behind. */
  public static final int AMISS = 4;

  private static final Logger LOG = LoggerFactory.getLogger(Exit.class);
  private static final Deque<AutoCloseable> HELD = new ConcurrentLinkedDeque<>();
  private static volatile boolean chosen;

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(Exit::clearUp, "plumline-exit"));
  }

  private Exit() {}

  public static void with(int status) {
    chosen = true;
    System.exit(status);
  }

  /** Closes a resource when the process ends, whatever ends it. The last one in is closed first. */
  public static <T extends AutoCloseable> T closing(T resource) {
    HELD.push(resource);
    return resource;
  }

  private static void clearUp() {
    while (!HELD.isEmpty()) {
      try {
        HELD.pop().close();
      } catch (Exception e) {
        LOG.warn("Could not clear up", e);
        Console.note(Failure.of(e).message());
      }
    }
    if (!chosen) {
      // A signal, or Flink after a fatal error; their statuses are not among the documented ones.
      Console.note("Plumline was ended before it had finished." + Log.pointer());
      Runtime.getRuntime().halt(FAILED);
    }
  }

  /**
   * From now on Ctrl-C, SIGTERM and SIGHUP call the handler and end nothing. A shutdown hook would
   * not do, since Flink's own hooks run beside it and take the cluster apart.
   */
  public static void onSignal(Runnable handler) {
    // By reflection, because javac's warning about sun.misc cannot be suppressed.
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      MethodHandle run =
          MethodHandles.publicLookup()
              .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
              .bindTo(handler);
      Object proxy =
          MethodHandleProxies.asInterfaceInstance(
              handlerType, MethodHandles.dropArguments(run, 0, signal));
      for (String name : List.of("INT", "TERM", "HUP")) {
        signal
            .getMethod("handle", signal, handlerType)
            .invoke(null, signal.getConstructor(String.class).newInstance(name), proxy);
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This Java runtime lacks the module jdk.unsupported", e);
    }
  }
}
