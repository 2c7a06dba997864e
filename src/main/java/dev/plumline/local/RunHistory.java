package dev.plumline.local;

import dev.plumline.config.SetupException;
import dev.plumline.console.Console;
import dev.plumline.console.Failure;
import dev.plumline.flink.SavedState;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.util.FileUtils;
import org.jspecify.annotations.Nullable;

/**
 * The continuous runs of a state directory, and the snapshot that the next one resumes from.
 *
 * <p>Each run has a directory {@code run-N}, whose {@code run.properties} names its Flink job and
 * what it started from. A run restores without claiming, so its first checkpoint is a full one: no
 * snapshot needs a file of another run, incremental or not.
 */
public final class RunHistory {
  private static final Pattern RUN = Pattern.compile("run-(\\d{1,18})");
  private static final String RECORD = "run.properties";
  private static final String CHECKPOINTS = "checkpoints";
  private static final String SAVEPOINTS = "savepoints";
  private static final String FROM = "from";
  private static final String REWOUND = "rewound-to";
  private static final String JOB = "job";

  private final Path root;
  private final NavigableMap<Long, Path> runs = new TreeMap<>();

  public RunHistory(StateDirectory state) throws IOException {
    root = state.root();
    try (Stream<Path> entries = Files.list(root)) {
      for (Path entry : entries.toList()) {
        Matcher name = RUN.matcher(entry.getFileName().toString());
        if (name.matches() && Files.exists(entry.resolve(RECORD))) {
          runs.put(Long.parseLong(name.group(1)), entry);
        }
      }
    }
  }

  public boolean hasRuns() {
    return !runs.isEmpty();
  }

  /**
   * The newest run's latest savepoint or checkpoint; else what that run itself started from. A run
   * that was rewound names its own.
   */
  public @Nullable String resumePoint() throws IOException {
    if (runs.isEmpty()) {
      return null;
    }
    Properties run = read(runs.lastEntry().getValue());
    String rewound = run.getProperty(REWOUND);
    if (rewound != null) {
      return rewound.isEmpty() ? null : resolve(rewound);
    }
    List<String> snapshots = snapshots(run);
    if (!snapshots.isEmpty()) {
      return snapshots.get(0);
    }
    return run.containsKey(FROM) ? resolve(run.getProperty(FROM)) : null;
  }

  /** The newest run's snapshots and those that it descends from, newest first. */
  List<String> snapshots() throws IOException {
    Properties newest = read(runs.lastEntry().getValue());
    List<String> snapshots = new ArrayList<>(snapshots(newest));
    if (newest.containsKey(FROM)) {
      String from = resolve(newest.getProperty(FROM));
      snapshots.add(from);
      for (Path older : runs.headMap(runs.lastKey()).values()) {
        snapshots(read(older)).stream()
            .dropWhile(snapshot -> !snapshot.equals(from))
            .skip(1)
            .forEach(snapshots::add);
      }
    }
    return snapshots;
  }

  boolean beganWithoutState() throws IOException {
    return !read(runs.lastEntry().getValue()).containsKey(FROM);
  }

  /** Has the next run resume from this snapshot, or from none, in place of the latest. */
  void rewind(@Nullable String snapshot) throws IOException {
    Path newest = runs.lastEntry().getValue();
    Properties run = read(newest);
    run.setProperty(REWOUND, snapshot == null ? "" : relative(snapshot));
    write(newest, run);
  }

  private List<String> snapshots(Properties run) throws IOException {
    String job = run.getProperty(JOB);
    NavigableMap<Long, String> snapshots = new TreeMap<>();
    collect(resolve(run.getProperty(CHECKPOINTS)) + "/" + job, "chk-", snapshots);
    collect(
        resolve(run.getProperty(SAVEPOINTS)), "savepoint-" + job.substring(0, 6) + "-", snapshots);
    return List.copyOf(snapshots.descendingMap().values());
  }

  private static Properties read(Path directory) throws IOException {
    Properties run = new Properties();
    run.load(new StringReader(Files.readString(directory.resolve(RECORD))));
    return run;
  }

  private static void write(Path directory, Properties run) throws IOException {
    StringWriter text = new StringWriter();
    run.store(text, null);
    StateDirectory.write(directory.resolve(RECORD), text.toString());
  }

  /**
   * Adds the complete snapshots in a directory, by the id that checkpoints and savepoints share.
   */
  private static void collect(String directory, String prefix, Map<Long, String> snapshots)
      throws IOException {
    var parent = new org.apache.flink.core.fs.Path(directory);
    FileSystem files = parent.getFileSystem();
    if (!files.exists(parent)) {
      return;
    }
    for (FileStatus entry : files.listStatus(parent)) {
      var metadata = new org.apache.flink.core.fs.Path(entry.getPath(), "_metadata");
      if (entry.getPath().getName().startsWith(prefix) && files.exists(metadata)) {
        String snapshot = entry.getPath().toString();
        try {
          snapshots.put(new SavedState(snapshot).id(), snapshot);
        } catch (IOException | RuntimeException e) {
          throw new SetupException(
              "Cannot read %s (%s). Name another savepoint or checkpoint with --from-savepoint."
                  .formatted(metadata, Failure.of(e).message()),
              e);
        }
      }
    }
  }

  /** Gives the next run its places for snapshots, unless the user has named others. */
  public void place(Configuration flink) {
    place(flink, CheckpointingOptions.CHECKPOINTS_DIRECTORY, CHECKPOINTS);
    place(flink, CheckpointingOptions.SAVEPOINT_DIRECTORY, SAVEPOINTS);
  }

  private void place(Configuration flink, ConfigOption<String> option, String name) {
    flink.set(option, absolute(flink.get(option, next().resolve(name).toString())));
  }

  /**
   * Records the next run, which is about to be submitted. Of the older ones it keeps the run that
   * holds {@code from} and the newest that has snapshots here.
   */
  public void begin(JobID job, Configuration flink, @Nullable String from) throws IOException {
    Properties run = new Properties();
    run.setProperty(JOB, job.toHexString());
    run.setProperty(CHECKPOINTS, relative(flink.get(CheckpointingOptions.CHECKPOINTS_DIRECTORY)));
    run.setProperty(SAVEPOINTS, relative(flink.get(CheckpointingOptions.SAVEPOINT_DIRECTORY)));
    if (from != null) {
      run.setProperty(FROM, relative(from));
    }
    write(Files.createDirectories(next()), run);

    // Where it really is, whatever links lead there.
    Path restored = from != null && from.startsWith("file:") ? onDisk(from).toRealPath() : null;
    boolean keptOne = false;
    for (Path older : runs.descendingMap().values()) {
      boolean keep = !keptOne && hasSnapshot(older);
      keptOne |= keep;
      if (!keep && (restored == null || !restored.startsWith(older.toRealPath()))) {
        FileUtils.deleteDirectory(older.toFile());
      }
    }
  }

  private static boolean hasSnapshot(Path run) throws IOException {
    try (Stream<Path> files = Files.walk(run)) {
      return files.anyMatch(file -> file.endsWith("_metadata"));
    }
  }

  private static Path onDisk(String snapshot) {
    return Path.of(new org.apache.flink.core.fs.Path(snapshot).getPath());
  }

  private Path next() {
    return root.resolve("run-" + (runs.isEmpty() ? 1 : runs.lastKey() + 1));
  }

  /** Paths inside the state directory are kept relative, so that a stopped job can be moved. */
  private String relative(String path) {
    String inside = "file:" + root + "/";
    return path.startsWith(inside) ? path.substring(inside.length()) : path;
  }

  private String resolve(String path) {
    return path.contains(":/") ? path : "file:" + root.resolve(path);
  }

  /** A path as Flink wants it: with a scheme. */
  public static String absolute(String path) {
    return path.matches("[A-Za-z][A-Za-z0-9+.-]*:/.*")
        ? path
        : "file:" + Path.of(path).toAbsolutePath().normalize();
  }

  /** A snapshot's path as short as the working directory allows. */
  public static String shown(String snapshot) {
    return snapshot.startsWith("file:") ? Console.path(onDisk(snapshot)) : snapshot;
  }
}
