package dev.plumline.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.security.auth.module.UnixSystem;
import dev.plumline.config.SetupException;
import java.io.IOException;
import java.net.JarURLConnection;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.flink.util.FileUtils;
import org.tukaani.xz.XZInputStream;

/**
 * PostgreSQL's programs, unpacked from the class path on first use, and a way to run them as root.
 */
record PostgresPrograms(Path bin, List<String> prefix) {
  private static final String NOBODY = "65534";

  /**
   * Programs for the database in this directory. They are kept in the launcher's cache, or there.
   */
  static PostgresPrograms of(Path directory) throws IOException, InterruptedException {
    String system = System.getProperty("os.name").startsWith("Mac") ? "darwin" : "linux";
    String processor =
        System.getProperty("os.arch").replace("amd64", "x86_64").replace("aarch64", "arm_64");
    URL archive =
        PostgresPrograms.class.getResource("/postgres-" + system + "-" + processor + ".txz");
    if (archive == null) {
      throw new SetupException(
          "target.url: there is no embedded PostgreSQL for %s on %s. Give the URL of a server."
              .formatted(system, processor));
    }
    long edition = ((JarURLConnection) archive.openConnection()).getJarEntry().getCrc();
    Path home =
        Path.of(System.getProperty("plumline.cache", directory.toString()))
            .resolve("postgres-" + Long.toHexString(edition));
    if (!Files.exists(home)) {
      unpack(archive, home);
    }
    return new PostgresPrograms(home.resolve("bin"), unprivileged(directory));
  }

  private static void unpack(URL archive, Path home) throws IOException {
    Path partial = Files.createTempDirectory(home.getParent(), ".postgres");
    try (var tar = new TarArchiveInputStream(new XZInputStream(archive.openStream()))) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        Path file = partial.resolve(entry.getName());
        Files.createDirectories(entry.isDirectory() ? file : file.getParent());
        if (entry.isSymbolicLink()) {
          Files.createSymbolicLink(file, Path.of(entry.getLinkName()));
        } else if (entry.isFile()) {
          Files.copy(tar, file);
          Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
        }
      }
      Files.move(partial, home, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      FileUtils.deleteDirectory(partial.toFile());
      // Another process may have been quicker.
      if (!Files.exists(home)) {
        throw e;
      }
    }
  }

  /**
   * PostgreSQL refuses to run as root, yet its files may lie where only root can reach them. In a
   * user namespace it has another name and root's files. Containers often forbid those; there it
   * becomes nobody, and keeps the right to pass through directories.
   */
  private static List<String> unprivileged(Path directory)
      throws IOException, InterruptedException {
    if (new UnixSystem().getUid() != 0) {
      return List.of();
    }
    List<String> namespace = List.of("unshare", "--user");
    if (Files.getAttribute(directory, "unix:uid").equals(0) && works(namespace, directory)) {
      return namespace;
    }
    List<String> nobody =
        List.of(
            "setpriv",
            "--reuid=" + NOBODY,
            "--regid=" + NOBODY,
            "--clear-groups",
            "--securebits=+no_setuid_fixup",
            "--inh-caps=+dac_override",
            "--ambient-caps=+dac_override");
    if (works(nobody, directory)) {
      execute(List.of("chown", "-R", NOBODY + ":" + NOBODY, directory.toString()), directory);
      return nobody;
    }
    throw new SetupException(
        "target.url: PostgreSQL does not run as root, and neither unshare nor setpriv works here. Run Plumline as another user.");
  }

  private static boolean works(List<String> prefix, Path directory) throws InterruptedException {
    try {
      execute(Stream.concat(prefix.stream(), Stream.of("true")).toList(), directory);
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Runs a program on a data directory. It fails with what the program said. */
  void run(String program, Path data, String... arguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(prefix);
    command.add(bin.resolve(program).toString());
    command.addAll(List.of(arguments));
    execute(command, data);
  }

  private static void execute(List<String> command, Path directory)
      throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true);
    builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
    // Not -D, which pg_ctl would pass through a shell.
    builder.environment().putAll(Map.of("PGDATA", ".", "LC_ALL", "C"));
    Process process = builder.start();
    process.getOutputStream().close();
    String said = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.waitFor() != 0) {
      throw new IOException(said);
    }
  }
}
