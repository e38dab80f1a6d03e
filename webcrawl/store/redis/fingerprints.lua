-- In a partition: the content-seen index, and the open claims on its fingerprints.
--
-- Fingerprints and entry ids are decimal, and spread over many small hashes, in which Redis packs
-- each pair into 20 bytes. The buckets grow by linear hashing: one is split whenever they are full.

local CLAIMS, CARDS = prefix .. 'claims', prefix .. 'cards'
local PER_BUCKET = 40 -- on average. One not yet split has twice that, and Redis packs up to 128

local function bucket_key(number) return prefix .. 'prints:' .. whole(number) end
local function low_digits(fingerprint) return math.abs(string.sub(fingerprint, -15)) end

local function open_index()
  local stored = read('HMGET', state, 'buckets', 'fingerprints')
  local index = { buckets = tonumber(stored[1] or 1), size = tonumber(stored[2] or 0) }
  index.span = 2 ^ select(2, math.frexp(index.buckets)) -- the next power of two
  return index
end

local function bucket_of(index, fingerprint)
  local number = low_digits(fingerprint) % index.span
  return bucket_key(number < index.buckets and number or number - index.span / 2)
end

local function split_next_bucket(index)
  local old, new = bucket_key(index.buckets - index.span / 2), bucket_key(index.buckets)
  local flat, moved, names = read('HGETALL', old), {}, {}
  for i = 1, #flat, 2 do
    if low_digits(flat[i]) % index.span == index.buckets then
      names[#names + 1] = flat[i]
      moved[2 * #names - 1], moved[2 * #names] = flat[i], flat[i + 1]
    end
  end
  write_each('HSET', new, moved)
  write_each('HDEL', old, names)
  index.buckets = index.buckets + 1
  if index.buckets == index.span then index.span = 2 * index.span end
end

-- Both lists hold fingerprints and entry ids in turn.
local function change_index(forgotten, added)
  local index = open_index()
  for i = 1, #forgotten, 2 do
    local bucket = bucket_of(index, forgotten[i])
    if read('HGET', bucket, forgotten[i]) == forgotten[i + 1] then
      index.size = index.size - write('HDEL', bucket, forgotten[i])
    end
  end
  for i = 1, #added, 2 do
    index.size = index.size + write('HSETNX', bucket_of(index, added[i]), added[i], added[i + 1])
    if index.size > PER_BUCKET * index.buckets then split_next_bucket(index) end
  end
  write('HSET', state, 'buckets', whole(index.buckets), 'fingerprints', whole(index.size))
end

-- For each fingerprint: its entry's id, or true if it is claimed now, or false if it was before.
function op.claim(args)
  refuse_if_full()
  local index, answers = open_index(), {}
  for i, owner in ipairs(hash_values(CLAIMS, args.fingerprints)) do
    local fingerprint = args.fingerprints[i]
    answers[i] = not owner and (read('HGET', bucket_of(index, fingerprint), fingerprint) or true)
    if answers[i] == true then set_field(CLAIMS, fingerprint, caller) end
  end
  return answers
end

local function end_claims(worker, fingerprints)
  for i, owner in ipairs(hash_values(CLAIMS, fingerprints)) do
    if owner == worker then set_field(CLAIMS, fingerprints[i], false) end
  end
end

function op.unclaim(args) end_claims(caller, args.fingerprints) end

-- Returns the cursor to go on with.
local function drop_claims(worker, cursor)
  local page = read('HSCAN', CLAIMS, cursor, 'COUNT', 5 * AT_ONCE)
  for i = 1, #page[2], 2 do
    if page[2][i + 1] == worker then set_field(CLAIMS, page[2][i], false) end
  end
  return page[1]
end
