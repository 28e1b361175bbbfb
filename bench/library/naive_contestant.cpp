// The paper's naive design on LMDB: one row for each reference, whose `to` a remove overwrites.
#include <lmdb.h>

#include <stdexcept>

#include "contestant.h"
#include "key.h"

namespace bench {
namespace {

void check(int result) {
    if (result != 0) {
        throw std::runtime_error(std::string("LMDB: ") + mdb_strerror(result));
    }
}

class Transaction {
public:
    Transaction(MDB_env* environment, unsigned flags) {
        MDB_txn* begun = nullptr;
        check(mdb_txn_begin(environment, nullptr, flags, &begun));
        transaction_.reset(begun);
        MDB_dbi table = 0;
        check(mdb_dbi_open(begun, nullptr, 0, &table));
        check(mdb_cursor_open(begun, table, &cursor_));
    }

    // Moves to the first row at or after `key`, or to the next row. Returns false at the end.
    bool move(MDB_cursor_op how, Key& key, uint32_t& to) {
        Key::Bytes bytes = key.encode();
        MDB_val found{bytes.size(), bytes.data()};
        MDB_val value{};
        const int result = mdb_cursor_get(cursor_, &found, &value, how);
        if (result == MDB_NOTFOUND) {
            return false;
        }
        check(result);
        key = Key::decode(found.mv_data);
        std::memcpy(&to, value.mv_data, sizeof to);
        return true;
    }

    void put(const Key& key, uint32_t to, unsigned flags) {
        Key::Bytes bytes = key.encode();
        MDB_val name{bytes.size(), bytes.data()};
        MDB_val value{sizeof to, &to};
        check(mdb_cursor_put(cursor_, &name, &value, flags));
    }

    void commit() {
        mdb_cursor_close(cursor_);
        check(mdb_txn_commit(transaction_.release()));
    }

private:
    std::unique_ptr<MDB_txn, void (*)(MDB_txn*)> transaction_{nullptr, mdb_txn_abort};
    MDB_cursor* cursor_ = nullptr;
};

class NaiveContestant final : public Contestant {
public:
    explicit NaiveContestant(const std::string& directory) {
        MDB_env* made = nullptr;
        check(mdb_env_create(&made));
        environment_.reset(made);
        check(mdb_env_set_mapsize(made, size_t{4} << 30));
        check(mdb_env_open(made, directory.c_str(), 0, 0600));
    }

    void commit(uint32_t checkpoint, std::span<const Update> updates) override {
        Transaction table(environment_.get(), 0);
        for (const Update& update : updates) {
            Key key = Key::of(update, update.removes ? 0 : checkpoint);
            uint32_t to = 0;
            if (!update.removes) {
                table.put(key, 0, 0);
            } else if (table.move(MDB_SET_RANGE, key, to)) {
                table.put(key, checkpoint, MDB_CURRENT);
            }
        }
        table.commit();
    }

    void look_up(std::span<const uint32_t> firsts, uint32_t length, Digest& digest) override {
        Transaction table(environment_.get(), MDB_RDONLY);
        for (const uint32_t first : firsts) {
            Key key = Key::first_of_block(first);
            uint32_t to = 0;
            for (auto how = MDB_SET_RANGE; table.move(how, key, to) && key.block() - first < length;
                 how = MDB_NEXT) {
                key.add_to(digest, to);
            }
        }
        table.commit();
    }

private:
    std::unique_ptr<MDB_env, void (*)(MDB_env*)> environment_{nullptr, mdb_env_close};
};

}  // namespace

std::unique_ptr<Contestant> make_naive_table(const std::string& directory) {
    return std::make_unique<NaiveContestant>(directory);
}

}  // namespace bench
