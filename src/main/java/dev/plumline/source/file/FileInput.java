package dev.plumline.source.file;

import static dev.plumline.jobfile.syntax.SettingTypes.duration;
import static dev.plumline.jobfile.syntax.SettingTypes.listOf;
import static java.util.Objects.requireNonNull;

import dev.plumline.change.FileShare;
import dev.plumline.change.Positions;
import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.decode.MessageReaders;
import dev.plumline.format.MessageReader;
import dev.plumline.format.text.UnreadableFileException;
import dev.plumline.jobfile.syntax.Locations;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.jobfile.syntax.Section;
import dev.plumline.jobfile.syntax.SettingTypes;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import dev.plumline.source.Connector;
import dev.plumline.source.MessageSource;
import dev.plumline.source.SourceEnds;
import dev.plumline.source.SourceType;
import java.io.IOException;
import java.nio.charset.Charset;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Files. Each path is a file, a directory or a glob, absolute or with a scheme. */
public record FileInput(List<String> paths, @Nullable Duration watch, String encoding)
    implements Connector {
  public static final Option<List<String>> PATH =
      Option.of("source.path", listOf(Locations::resolve));
  private static final Option<Duration> WATCH =
      Option.of("source.watch", node -> duration(node, 1));
  public static final Option<String> ENCODING =
      Option.of("source.encoding", SettingTypes::encoding, "UTF-8");

  public static final SourceType TYPE =
      new SourceType("file", Option.declaredIn(FileInput.class), FileInput::read);

  private static final int FILES_SAMPLED = 10_000;
  private static final int RECORDS_SAMPLED = 100_000;

  private static FileInput read(Section source, ZoneId unused) {
    return new FileInput(source.atLeastOne(PATH), source.orNull(WATCH), source.get(ENCODING));
  }

  @Override
  public String type() {
    return TYPE.name();
  }

  @Override
  public boolean bounded() {
    return watch == null;
  }

  @Override
  public boolean readsFiles() {
    return true;
  }

  @Override
  public MessageSource<?, ?> source(Plan plan, Positions read) {
    return new FileSource(plan, this, read);
  }

  /** Checks that the paths can be listed, and that each of a load's matches a file. */
  @Override
  public void check(JobSpec job) {
    for (String path : paths) {
      if (list(List.of(path)).isEmpty() && bounded()) {
        throw new SetupException(noMatch(List.of(path)));
      }
    }
  }

  /** Checks that a load's first file begins as its format should. */
  @Override
  public void check(Plan plan) {
    List<Listing.File> files = bounded() ? list(paths) : List.of();
    if (files.isEmpty()) {
      return;
    }
    Listing.File first = files.get(0);
    try (FileContent content =
        new FileContent(first.path(), bytes -> {}, () -> Waits.UNLISTED.begin(subject()))) {
      readers(plan).open(content, first.name(), 0).close();
    } catch (UnreadableFileException e) {
      throw new SetupException(String.valueOf(e.getMessage()), e);
    } catch (FileContent.DamagedException e) {
      // Damage fails the run in the same way wherever in a file it is.
    } catch (IOException e) {
      throw new SetupException(InputStore.cannotRead(first.path(), e), e);
    }
  }

  @Override
  public void sample(Plan plan, Consumer<Message> to) {
    List<Listing.File> files = list(paths).stream().limit(FILES_SAMPLED).toList();
    MessageReaders readers = readers(plan);
    for (int number = 0; number < files.size(); number++) {
      Listing.File file = files.get(number);
      try (FileContent content =
              new FileContent(file.path(), bytes -> {}, () -> Waits.UNLISTED.begin(subject()));
          MessageReader reader = readers.open(content, file.name(), number)) {
        Message record;
        for (int left = RECORDS_SAMPLED / Math.max(100, files.size());
            left > 0 && (record = reader.next()) != null;
            left--) {
          to.accept(record);
        }
      } catch (IOException e) {
        // The run says what is wrong with the file.
      }
    }
  }

  @Override
  public OptionalLong size() {
    return bounded()
        ? OptionalLong.of(list(paths).stream().mapToLong(Listing.File::size).sum())
        : OptionalLong.empty();
  }

  /** A file that is there and of which some has been read; if that is not known, any file. */
  @Override
  public Optional<String> firstRepeat(@Nullable Positions read) {
    Set<String> begun = read == null ? null : read.begunFiles();
    for (Listing.File file : list(paths)) {
      if (file.size() > 0 && (begun == null || begun.contains(file.path()))) {
        return Optional.of(file.path());
      }
    }
    return Optional.empty();
  }

  /** Warns of each unfinished file that a parallel reader has got ahead of. */
  @Override
  public List<String> resumeAt(Positions read) {
    long last =
        read.files().values().stream()
            .filter(file -> file.records() > 0)
            .mapToLong(Positions.File::number)
            .max()
            .orElse(-1);
    String warning =
        "The rest of %s is read after %s that follow it, so in a merged table it may overwrite their values";
    return FileState.after(read).waiting().stream()
        .filter(split -> split.number() < last || overtaken(split, read))
        .map(
            split ->
                warning.formatted(split.name(), split.number() < last ? "files" : "row groups"))
        .distinct()
        .sorted()
        .toList();
  }

  /** Whether some of a later share of the same file has been read. */
  private static boolean overtaken(FileSplit split, Positions read) {
    return FileShare.keys(split.path(), split.share().count()).stream()
        .skip(split.share().index() + 1L)
        .map(read.files()::get)
        .anyMatch(later -> later != null && later.records() > 0);
  }

  @Override
  public SourceEnds ends() {
    return new FileEnds(paths, requireNonNull(watch));
  }

  /** What a wait for its store is called. */
  String subject() {
    return "the files in " + String.join(", ", paths);
  }

  private List<Listing.File> list(List<String> some) {
    try (Wait unused = Waits.UNLISTED.begin(subject())) {
      return Listing.of(some).files();
    } catch (IOException | RuntimeException e) {
      throw new SetupException(cannotList(e), e);
    }
  }

  String cannotList(Throwable cause) {
    return "source.path: cannot list " + String.join(", ", paths) + ": " + InputStore.why(cause);
  }

  static String noMatch(List<String> paths) {
    return "source.path: no file matches %s. To wait for files, set source.watch"
        .formatted(String.join(", ", paths));
  }

  MessageReaders readers(Plan plan) {
    return new MessageReaders(plan, Charset.forName(encoding));
  }
}
