package dev.plumline.db;

/** Hears what a command is doing, as often as that changes. */
public interface Activity {
  /** With the number of rows that are done, or 0. */
  void doing(String what, long rows);

  default void doing(String what) {
    doing(what, 0);
  }
}
