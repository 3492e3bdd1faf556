package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"slices"
	"time"
)

// ErrReading says that a long read, such as a backup, still needs the database as it was before a delete.
var ErrReading = errors.New("a backup or another program is reading the database")

const (
	// readerTimeout is how long flush waits for readers. All of a server's own are done well within it.
	readerTimeout = 3 * time.Second
	readerPoll    = 20 * time.Millisecond

	pagesPerRead  = 2048 // some milliseconds' worth, so that a scrub is no long read itself
	pagesPerWrite = 128
	// mostPages is where the number of a page, with which an overflow page starts, could pass for a b-tree page's kind.
	mostPages = 1 << 25
)

// flush empties the write-ahead log, which holds pages as they were. Writers go on while it waits for readers.
func (d *sqlite) flush(ctx context.Context) error {
	deadline := time.Now().Add(readerTimeout)
	for {
		// A passive checkpoint takes no write lock. It copies all of the log unless a reader needs the old pages.
		done, err := checkpoint(ctx, d.upkeep, "passive")
		if done {
			done, err = d.truncateLog(ctx)
		}
		switch {
		case err != nil:
			return d.explain(err)
		case done:
			return nil
		case time.Now().After(deadline):
			return ErrReading
		}
		time.Sleep(readerPoll)
	}
}

// truncateLog blocks our writers for at most longJobTurn, which is long enough for short reads of the log to end.
func (d *sqlite) truncateLog(ctx context.Context) (done bool, err error) {
	writer, err := d.writer.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer func() { _ = writer.Close() }() // which only hands it back
	for deadline := time.Now().Add(longJobTurn); ; time.Sleep(lockPoll) {
		done, err = checkpoint(ctx, writer, "truncate")
		if done || err != nil || time.Now().After(deadline) {
			return done, err
		}
	}
}

// checkpoint reports whether it has dealt with the whole log.
func checkpoint(ctx context.Context, db querier, mode string) (bool, error) {
	scan := func(rows *sql.Rows) (bool, error) {
		var busy bool
		var frames, copied int
		err := rows.Scan(&busy, &frames, &copied)
		return !busy && copied == frames, err
	}
	done, err := first(ctx, db, scan, `PRAGMA wal_checkpoint(`+mode+`)`)
	if isBusy(err) {
		return false, nil
	}
	return done, err
}

func (d *sqlite) erase(ctx context.Context, s *Store, _ []string) error {
	if err := d.mergeTombstones(ctx, s); err != nil {
		return err
	}
	return d.scrub(ctx, s)
}

// scrub zeroes the unused middle of every page. SQLite's secure_delete overwrites a row where it is, but not where it
// was before its page was rearranged. Nothing says which pages those are, so all are read.
func (d *sqlite) scrub(ctx context.Context, s *Store) error {
	var count int
	var hasPointerMaps bool // only if another program has turned on auto_vacuum; they too could pass for b-tree pages
	const ask = `SELECT page_count, auto_vacuum > 0 FROM pragma_page_count, pragma_auto_vacuum`
	err := d.reader.QueryRowContext(ctx, ask).Scan(&count, &hasPointerMaps)
	if err != nil || count >= mostPages || hasPointerMaps {
		return err
	}
	for from := 1; from <= count; from += pagesPerRead {
		stale, err := d.stalePages(ctx, from, from+pagesPerRead-1)
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(stale, pagesPerWrite) {
			work := func(ctx context.Context, tx *sql.Tx) error { return scrubPages(ctx, tx, batch) }
			if err := s.writeBatch(ctx, work); err != nil {
				return err
			}
		}
	}
	return nil
}

// stalePages returns the numbers, in a range, of the pages whose unused middle is not blank.
func (d *sqlite) stalePages(ctx context.Context, from, to int) ([]int, error) {
	const clean = 0 // no page has this number
	scan := func(rows *sql.Rows) (number int, err error) {
		var page sql.RawBytes
		err = rows.Scan(&number, &page)
		if gap := unused(page); bytes.Count(gap, []byte{0}) == len(gap) {
			return clean, err
		}
		return number, err
	}
	numbers, err := query(ctx, d.reader, scan, `WITH RECURSIVE span (number) AS (
			SELECT $1 UNION ALL SELECT number + 1 FROM span WHERE number < $2)
		SELECT pgno, data FROM span CROSS JOIN sqlite_dbpage ON pgno = number`, from, to)
	return slices.DeleteFunc(numbers, func(number int) bool { return number == clean }), err
}

// scrubPages reads each page again, since it may have changed before the write lock was taken.
func scrubPages(ctx context.Context, tx *sql.Tx, numbers []int) error {
	for _, number := range numbers {
		var page []byte
		if err := tx.QueryRowContext(ctx, `SELECT data FROM sqlite_dbpage WHERE pgno = $1`, number).Scan(&page); err != nil {
			return err
		}
		clear(unused(page))
		if _, err := tx.ExecContext(ctx, `UPDATE sqlite_dbpage SET data = $2 WHERE pgno = $1`, number, page); err != nil {
			return err
		}
	}
	return nil
}

// unused returns the part of a b-tree page between its cell pointers and its cells, and nothing of any other page.
// See https://www.sqlite.org/fileformat2.html#b_tree_pages.
func unused(page []byte) []byte {
	const (
		interiorIndex, interiorTable, leafIndex, leafTable = 2, 5, 10, 13
		leafHeader, interiorHeader, pointer                = 8, 12, 2 // bytes
		cellCountAt, firstCellAt                           = 3, 5
	)
	if len(page) < interiorHeader {
		return nil
	}
	start := pointer * int(binary.BigEndian.Uint16(page[cellCountAt:]))
	switch page[0] {
	case leafIndex, leafTable:
		start += leafHeader
	case interiorIndex, interiorTable:
		start += interiorHeader
	default:
		return nil
	}
	end := int(binary.BigEndian.Uint16(page[firstCellAt:]))
	if start > end || end > len(page) {
		return nil
	}
	return page[start:end]
}
