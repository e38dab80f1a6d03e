-- In a writer's home: the commit point, and the end of a commit. A worker's home is the partition
-- that its name hashes to, and that of all commands is the control keys.

local JOURNAL, TALLIES = prefix .. 'journal', prefix .. 'tallies'
local WRITERS = prefix .. 'writers' -- who may commit here, each with its last commit

local function entry_key(writer) return prefix .. 'entry:' .. writer end

function op.join(args)
  refuse_if_full()
  write('HSETNX', MEMBERS, args.worker, '0 0')
  if args.is_home then write('HSETNX', WRITERS, args.worker, '0 0') end
end

-- Once this has run, the batch counts. ARGV[5] is the entry: what the partitions must do.
function op.commit(args)
  local writer, entry = args.writer, ARGV[5]
  local last = read('HGET', WRITERS, writer)
  if not last and writer ~= COMMANDS then return FENCED end
  local token, number = string.match(last or '0 0', '(%S+) (%S+)')
  if token == args.token then return { number = tonumber(number) } end
  if read('HEXISTS', JOURNAL, writer) == 1 then return { must_wait = true } end
  if args.adds_data then refuse_if_full() end
  -- By the clock too, so that numbers still rise after a failover has lost the last ones.
  number = whole(math.max((read('HGET', state, 'last_entry') or 0) + 1, args.now * 1000))
  write('HSET', state, 'last_entry', number)
  write('HSET', WRITERS, writer, args.token .. ' ' .. number)
  if entry then
    write('SET', entry_key(writer), entry)
    write('HSET', JOURNAL, writer, number .. ' ' .. args.now)
  end
  for name, amount in pairs(args.tallies) do write('HINCRBY', TALLIES, name, whole(amount)) end
  return { number = tonumber(number) }
end

local function open_entry_number(writer)
  return tonumber(string.match(read('HGET', JOURNAL, writer) or '', '^%d+') or '')
end

-- With `is_last`, the writer can commit no more.
function op.read_entry(args)
  if args.is_last then write('HDEL', WRITERS, args.writer) end
  local number = open_entry_number(args.writer)
  return number and { number, read('GET', entry_key(args.writer)) }
end

-- Every partition has applied the entry.
function op.close_entry(args)
  if open_entry_number(args.writer) == args.number then
    write('DEL', entry_key(args.writer))
    write('HDEL', JOURNAL, args.writer)
  end
end

function op.overview(args)
  return {
    last_entry = read('HGET', state, 'last_entry'),
    journal = whole_hash(JOURNAL),
    retiring = whole_hash(prefix .. 'retiring'),
    counts = args.with_counts and whole_hash(prefix .. 'counts'),
    tallies = args.with_counts and whole_hash(TALLIES),
  }
end
