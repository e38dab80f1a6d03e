-- The .lua files here are joined into one script. A call runs one `op` on one partition's keys.

-- KEYS[2], the prefix of those keys, is never written. Naming a missing key beside one that
-- exists makes a cluster refuse the call while the slot moves, instead of failing halfway.
local state, prefix = KEYS[1], KEYS[2]
local crawl_id, op_name, caller = ARGV[1], ARGV[2], ARGV[3]
local read = redis.call
local op = {}

-- A full Redis refuses only a script's first write, and never a DEL. So work that was accepted
-- can always be finished, and only what begins with `refuse_if_full` is refused.
local has_written = false

local function refuse_if_full()
  has_written = true
  redis.call('HSETNX', state, 'id', crawl_id)
end

local function write(...)
  if not has_written then redis.call('DEL', prefix) end
  has_written = true
  return redis.call(...)
end

local function whole(number)
  return string.format('%.0f', number)
end

local AT_ONCE = 1000 -- `unpack` has a limit

local function write_each(command, key, items)
  for first = 1, #items, AT_ONCE do
    write(command, key, unpack(items, first, math.min(first + AT_ONCE - 1, #items)))
  end
end

local function hash_values(key, fields)
  local values = {}
  for first = 1, #fields, AT_ONCE do
    local some = read('HMGET', key, unpack(fields, first, math.min(first + AT_ONCE - 1, #fields)))
    for i = 1, #some do values[first + i - 1] = some[i] end
  end
  return values
end

local function whole_hash(key)
  local flat, hash = read('HGETALL', key), {}
  for i = 1, #flat, 2 do hash[flat[i]] = flat[i + 1] end
  return hash
end

-- Writes are gathered, and `flush` makes them with one command a key. False removes a member.
local hashes, sorted_sets, lists, sums = {}, {}, {}, {}

local function inner(tables, key)
  local found = tables[key]
  if not found then
    found = {}
    tables[key] = found
  end
  return found
end

local function set_field(key, field, value) inner(hashes, key)[field] = value end
local function set_score(key, member, score) inner(sorted_sets, key)[member] = score end

local function append(key, item)
  local items = inner(lists, key)
  items[#items + 1] = item
end

local function add_to(key, field, amount)
  local fields = inner(sums, key)
  fields[field] = (fields[field] or 0) + amount
end

local function flush_members(gathered, add, remove)
  local name_at, value_at = 1, 2
  if add == 'ZADD' then name_at, value_at = 2, 1 end
  for key, members in pairs(gathered) do
    local added, removed, size = {}, {}, 0
    for name, value in pairs(members) do
      if value then
        added[size + name_at], added[size + value_at], size = name, value, size + 2
      else
        removed[#removed + 1] = name
      end
    end
    write_each(add, key, added)
    write_each(remove, key, removed)
  end
end

local function flush()
  flush_members(hashes, 'HSET', 'HDEL')
  flush_members(sorted_sets, 'ZADD', 'ZREM')
  for key, items in pairs(lists) do write_each('RPUSH', key, items) end
  for key, fields in pairs(sums) do
    for field, amount in pairs(fields) do
      if amount ~= 0 then write('HINCRBY', key, field, whole(amount)) end
    end
  end
  hashes, sorted_sets, lists, sums = {}, {}, {}, {}
end

-- The workers that may write here. In a partition, each with the last journal step applied.
local MEMBERS = prefix .. 'members'
local COMMANDS = '*' -- the one member that all writers without a name share

function op.create(args)
  if read('EXISTS', state) == 0 then
    refuse_if_full()
    write('HSET', state, 'id', crawl_id, unpack(args.fields))
    write('HSET', MEMBERS, COMMANDS, '0 0')
  end
  return whole_hash(state)
end

function op.describe()
  return { state = whole_hash(state), time = read('TIME') }
end

function op.look_up(args)
  return hash_values(prefix .. args.hash, args.fields)
end

function op.read_hash(args)
  return whole_hash(prefix .. args.hash)
end

local FENCED = '!fenced'

local function main()
  if op_name ~= 'create' and op_name ~= 'describe' then
    if read('HGET', state, 'id') ~= crawl_id then return '!vanished' end
    if caller ~= '' and read('HEXISTS', MEMBERS, caller) == 0 then return FENCED end
  end
  local answer = op[op_name](cjson.decode(ARGV[4]))
  flush()
  return answer == FENCED and FENCED or cjson.encode(answer or false)
end
