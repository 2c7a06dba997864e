package dev.plumline.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A program that the benchmark has started, with its output in a file. */
final class Child {
  private final Process process;
  private final Path output;

  Child(ProcessBuilder builder, Path output) throws IOException {
    this.output = output;
    process = builder.redirectErrorStream(true).redirectOutput(output.toFile()).start();
  }

  long pid() {
    return process.pid();
  }

  /** Waits for a successful end, and gives the output. */
  String finish() throws IOException, InterruptedException {
    return finish(0);
  }

  String finish(int status) throws IOException, InterruptedException {
    if (process.waitFor() != status) {
      throw ended();
    }
    return Files.readString(output);
  }

  /** Lets time pass in which the program must go on running. */
  void outlive(Duration time) throws IOException, InterruptedException {
    if (process.waitFor(time.toNanos(), TimeUnit.NANOSECONDS)) {
      throw ended();
    }
  }

  private IllegalStateException ended() throws IOException {
    return new IllegalStateException(
        "A program ended with status %d:%n%s"
            .formatted(process.exitValue(), Files.readString(output)));
  }

  void kill() {
    process.destroyForcibly().onExit().join();
  }
}
