package dev.plumline.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** A program in a process group of its own, as a terminal starts one, with its output in a file. */
public final class Program implements AutoCloseable {
  public static final Path LAUNCHER = Path.of("bin/plumline").toAbsolutePath();
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private final Process process;
  private final Path output;

  /** Starts the command in a directory, with more variables in its environment. */
  public Program(Path directory, Map<String, String> environment, List<String> command) {
    List<String> line = new ArrayList<>(List.of("setsid", "env", "--default-signal"));
    line.addAll(command);
    try {
      output = Files.createTempFile("plumline-test", ".out");
      output.toFile().deleteOnExit();
      ProcessBuilder builder =
          new ProcessBuilder(line)
              .directory(directory.toFile())
              .redirectErrorStream(true)
              .redirectOutput(output.toFile());
      builder.environment().remove("FLINK_PLUGINS_DIR");
      builder.environment().putAll(environment);
      process = builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts {@code bin/plumline}. */
  public static Program plumline(Path directory, String... arguments) {
    return plumline(directory, Map.of(), arguments);
  }

  public static Program plumline(
      Path directory, Map<String, String> environment, String... arguments) {
    Map<String, String> all = new HashMap<>(Map.of("PLUMLINE_OPTS", "-XX:TieredStopAtLevel=1"));
    all.putAll(environment);
    return new Program(
        directory,
        all,
        Stream.concat(Stream.of(LAUNCHER.toString()), Stream.of(arguments)).toList());
  }

  public long pid() {
    return process.pid();
  }

  /** Standard output and standard error so far. */
  public String output() {
    try {
      return new String(Files.readAllBytes(output), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits for something that this program brings about, and fails if it ends first. */
  public ConditionFactory meanwhile() {
    return await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(200))
        .failFast(() -> assertThat(process.isAlive()).as(this::output).isTrue());
  }

  public void awaitOutput(String words) {
    meanwhile().untilAsserted(() -> assertThat(output()).contains(words));
  }

  /** Waits for the end, checks the exit status, and gives the output. */
  public String exits(int status) {
    try {
      await()
          .atMost(PATIENCE)
          .untilAsserted(() -> assertThat(process.isAlive()).as(this::output).isFalse());
    } finally {
      close();
    }
    assertThat(process.exitValue()).as(this::output).isEqualTo(status);
    return output();
  }

  /** Ctrl-C, which a terminal sends to the whole group. */
  public void interrupt() {
    try {
      Process kill = new ProcessBuilder("bash", "-c", "kill -INT -- -" + process.pid()).start();
      assertThat(kill.onExit().join().exitValue()).isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** SIGTERM. */
  public void terminate() {
    process.destroy();
  }

  /** {@code kill -9}. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
