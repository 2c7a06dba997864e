package dev.plumline.source.file;

import dev.plumline.flink.ObjectStores;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Paths;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.jspecify.annotations.Nullable;

/**
 * Where files are. Local paths bypass Flink's file system, which cannot list a directory in which a
 * name has a colon, a link dangles or a file is being renamed.
 */
sealed interface InputStore {
  /** A file or a directory. */
  record Item(String name, boolean directory, long size) {}

  static InputStore of(String path) {
    return path.matches("(?s)(?!file:)[a-zA-Z][a-zA-Z0-9+.-]+:/.*") ? new Remote() : new Local();
  }

  static String cannotRead(String path, Throwable cause) {
    return "Cannot read " + path + ": " + why(cause);
  }

  static String why(Throwable cause) {
    if (cause instanceof UnsupportedFileSystemSchemeException) {
      return "Flink has no file system for that scheme; add its plugin";
    }

    return cause instanceof AccessDeniedException denied && denied.getReason() == null
        ? "permission denied for " + denied.getFile()
        : String.valueOf(cause.getMessage()).lines().findFirst().orElse("")
            + ObjectStores.advice(cause).map(advice -> "; " + advice).orElse("");
  }

  /** What is at a path, or null. */
  @Nullable Item find(String path) throws IOException;

  List<Item> list(String directory) throws IOException;

  /** Opens a file, or throws {@link FileNotFoundException} if it is not there. */
  FSDataInputStream open(String path) throws IOException;

  /** This machine's files. */
  record Local() implements InputStore {
    @Override
    public @Nullable Item find(String path) throws IOException {
      return entry(local(path));
    }

    @Override
    public List<Item> list(String directory) throws IOException {
      java.nio.file.Path parent = local(directory).toRealPath();
      List<Item> entries = new ArrayList<>();
      try (DirectoryStream<java.nio.file.Path> children = Files.newDirectoryStream(parent)) {
        for (java.nio.file.Path child : children) {
          Item entry = entry(child);
          boolean loops =
              entry != null && entry.directory() && parent.startsWith(child.toRealPath());
          if (entry != null && !loops) {
            entries.add(entry);
          }
        }
      } catch (DirectoryIteratorException e) {
        throw e.getCause();
      }
      return entries;
    }

    @Override
    public FSDataInputStream open(String path) throws IOException {
      try {
        return new LocalFileStream(Files.newByteChannel(local(path)));
      } catch (NoSuchFileException e) {
        throw (FileNotFoundException) new FileNotFoundException(path).initCause(e);
      }
    }

    private static @Nullable Item entry(java.nio.file.Path path) throws IOException {
      try {
        BasicFileAttributes found = Files.readAttributes(path, BasicFileAttributes.class);
        return found.isOther()
            ? null
            : new Item(String.valueOf(path.getFileName()), found.isDirectory(), found.size());
      } catch (NoSuchFileException e) {
        return null;
      }
    }

    private static java.nio.file.Path local(String path) throws IOException {
      try {
        return Paths.get(path.replaceFirst("^file:(//)?", ""));
      } catch (InvalidPathException e) {
        throw new IOException("the name does not fit this process's locale; set LC_ALL=C.UTF-8", e);
      }
    }
  }

  /** Any file system that Flink has, by the path's scheme. */
  record Remote() implements InputStore {
    @Override
    public @Nullable Item find(String path) throws IOException {
      Path remote = remote(path);
      try {
        return entry(remote.getFileSystem().getFileStatus(remote));
      } catch (FileNotFoundException e) {
        return null;
      }
    }

    @Override
    public List<Item> list(String directory) throws IOException {
      Path remote = remote(directory);
      FileStatus[] children = remote.getFileSystem().listStatus(remote);
      if (children == null) {
        throw new FileNotFoundException(directory);
      }
      return Arrays.stream(children).map(Remote::entry).toList();
    }

    @Override
    public FSDataInputStream open(String path) throws IOException {
      Path remote = remote(path);
      return remote.getFileSystem().open(remote);
    }

    private static Path remote(String path) {
      return new Path(ObjectStores.forFlink(path));
    }

    private static Item entry(FileStatus status) {
      return new Item(status.getPath().getName(), status.isDir(), status.getLen());
    }
  }
}
